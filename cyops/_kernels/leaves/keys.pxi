# Turns items into keys, and counts those that have a rank.

ctypedef fused key_t:
    int32_t
    int64_t


cdef inline key_t key_of(real_t item, key_t for_nan) noexcept nogil:
    cdef key_t bits
    if key_t is int32_t:
        bits = <key_t>bits_of(as_float(item))
    else:
        bits = <key_t>bits_of_double(as_double(item))
    # The bits of negative floats rise as the numbers fall.
    bits ^= bits >> (8 * sizeof(key_t) - 1) & <key_t>absent_key(sizeof(key_t))
    return for_nan if is_nan(item) else bits


cdef void make_keys(const real_t[::1] items, int64_t for_nan, key_t[::1] keys) noexcept nogil:
    cdef Py_ssize_t i, group, n = items.shape[0]
    cdef Streams streams = streams_over(n >> 6, 8 // sizeof(real_t))
    while next_burst(&streams):
        for group in range(streams.start, streams.stop):
            for i in range(64):
                keys[64 * group + i] = key_of(items[64 * group + i], <key_t>for_nan)
    for i in range(n & ~63, n):
        keys[i] = key_of(items[i], <key_t>for_nan)


cdef Census take_census(const key_t[::1] keys) noexcept nogil:
    cdef key_t nan = <key_t>nan_key(sizeof(key_t)), count = 0, n_nan = 0
    cdef Py_ssize_t i
    for i in range(keys.shape[0]):
        count += keys[i] < nan
        n_nan += keys[i] == nan
    return Census(count, n_nan > 0)


cdef void export_keys(const real_t* item, Kind kind) noexcept:
    if real_t is float or sizeof(real_t) < 4:
        rank_leaves.make_keys[kind] = <MakeKeys>make_keys[real_t, int32_t]
    else:
        rank_leaves.make_keys[kind] = <MakeKeys>make_keys[real_t, int64_t]
    if real_t in key_t:
        rank_leaves.take_census[sizeof(real_t)] = <TakeCensus>take_census[real_t]
