"""os_log, from the kernel's call to the text on stderr."""


def test_formats(tombac):
    source = r"""
        constant os_log mine("com.example", "blur");
        kernel void talk(constant int &n, uint i [[thread_position_in_grid]])
        {
            if (i != 37) return;
            os_log_default.log("%u %d %x %ld %lu%%", i, -n, -n, -(1l << 40), ulong(-1));
            os_log_default.log_info("[%6.2f|%-4d|%03u|%*d|%c|%g]\n", 2.5, n, 7u, 3, n, 'A', 0.25h);
            mine.log_error("%.1v3hlf %v2hhu", float3(1, 2, n), uchar2(200, 1));
            os_log_default.log_debug("%d %s %f %d", 1.5, 1, n);
        }"""
    assert tombac.run(source, "n=5 --threads 64").stderr.splitlines() == [
        "37 -5 fffffffb -1099511627776 18446744073709551615%",
        "[  2.50|5   |007|  5|A|0.25]",
        "[com.example:blur] error: 1.0,2.0,5.0 200,1",
        "1.5 %s 5.000000 %d",
    ]


def test_a_full_log_drops_whole_messages_and_says_so(tombac):
    source = 'kernel void talk(uint i [[thread_position_in_grid]]) { os_log_default.log("thread %u", i); }'
    *lines, last = tombac.run(source, "--threads 100000").stderr.splitlines()
    assert "dropped" in last
    assert 10_000 < len(set(lines)) == len(lines) < 100_000
    assert set(lines) <= {f"thread {i}" for i in range(100_000)}
