#!/usr/bin/env bash
# The AVX-512 tier of the Linux wheel, on a Skylake server that Bochs emulates.
source "$(dirname "$0")/wheels.sh"

need bochs bochs
need /usr/lib/x86_64-linux-gnu/bochs/plugins/libbx_term_gui.so bochs-term
need /usr/share/bochs/BIOS-bochs-latest bochsbios
need /usr/share/vgabios/vgabios.bin vgabios
need /usr/lib/ISOLINUX/isolinux.bin isolinux
need /usr/lib/syslinux/modules/bios/ldlinux.c32 syslinux-common
need xorriso xorriso
need cpio cpio

# Bochs draws the guest's screen on a terminal of its own, and stalls unless that is read.
drain_screen() {
    local line
    while read -r line; do
        if [[ $line =~ connected\ to\ screen\ \"(.*)\" ]]; then
            stty -F "${BASH_REMATCH[1]}" raw -echo
            cat "${BASH_REMATCH[1]}" &> /dev/null &
        fi
        echo "$line"
    done > emulator.log
}

build_wheel
enter_bare_system
cached "$CACHE/kernel" amd64 unpack_packages amd64 linux-image-cloud-amd64
guest=$CACHE/avx512
rm -rf "$guest"
mkdir -p "$guest"/{cd,root/proc}

# The guest's whole file system is an initramfs. Emulation is slow, so it holds little.
tar -c -C "$SYSTEM" --exclude={./usr/share,'./usr/*/tests',./work/docs} . | tar -x -C "$guest/root"
cd "$guest"
"$SYSTEM/usr/bin/python3" -m compileall -qq root/usr/lib/python3* root/work
cat > root/init << END
#!/bin/busybox sh
/bin/busybox mount -t proc proc /proc
cd /work
# NumPy is the oracle, so it keeps off the instructions under test.
export NPY_ENABLE_CPU_FEATURES=SSE42 OPENBLAS_CORETYPE=Nehalem
/usr/bin/python3 -X faulthandler -m checks.exercise --cases ${CASES:-3000} --seed $RANDOM avx512
echo "exit status \$?"
/bin/busybox sleep 1
/bin/busybox poweroff -f
END
chmod +x root/init
(cd root && find . | cpio --quiet --create --format=newc) > cd/initrd

cp "$CACHE"/kernel/boot/vmlinuz-* cd/linux
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 cd
options="console=ttyS0,115200 quiet mitigations=off cryptomgr.notests"
# Bochs misreports the size of compacted XSAVE areas, and Linux would then turn AVX off.
options+=" clearcpuid=xsaves,xsavec"
# The clock ticks at `ips` below. At the rate that CPUID claims, each delay would be 17 times longer.
options+=" tsc_early_khz=200000"
echo "default linux initrd=initrd $options" > cd/isolinux.cfg
xorriso -report_about sorry -as mkisofs -o cd.iso -b isolinux.bin -no-emul-boot \
    -boot-load-size 4 -boot-info-table cd

cat > bochsrc << END
cpu: model=corei7_skylake_x, ips=200000000, reset_on_triple_fault=0
memory: guest=768, host=768
romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
vgaromimage: file=/usr/share/vgabios/vgabios.bin
ata0-master: type=cdrom, path=cd.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console.log
display_library: term
plugin_ctrl: speaker=0
sound: driver=dummy
log: bochs.log
panic: action=fatal
END
# Debian's Bochs starts in its debugger.
printf 'continue\nquit\n' > debugger
echo "Booting; the guest writes to $guest/console.log"
TERM=xterm timeout --foreground --signal KILL "${TIME_LIMIT:-3600}" \
    stdbuf -oL bochs -q -f bochsrc -rc debugger < /dev/null 2>&1 | drain_screen || true
cat console.log
grep -q '^exit status 0' console.log || fail "the guest failed; see the logs in $guest"
