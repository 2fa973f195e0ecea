"""Arrays on their way in and out: intake, other libraries' containers, results and `out=`."""
