import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from support.faults import fault, passing
from ttnn_validate import Options, validate
from ttnn_validate.model.report import Report, Verdict
from ttnn_validate.runtime.dispatch import Runtime
from ttnn_validate.validation import cache
from ttnn_validate.validation.cache import ReportCache


@pytest.fixture
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return lambda: [path for path in tmp_path.glob("*/reports/*/*") if path.is_file()]


def test_a_second_run_starts_no_worker_and_gives_the_same_report(check, entries, monkeypatch):
    uncached = check(fault("clash"), fix=True, repro=True)
    assert entries() == []
    assert check(fault("clash"), fix=True, repro=True, cache=True) == uncached
    monkeypatch.delattr(Runtime, "start")
    assert validate(fault("clash"), fix=True, repro=True) == uncached


def test_options_and_the_files_that_they_name_are_in_the_key(entries, tmp_path_factory):
    descriptor = tmp_path_factory.mktemp("own") / "cluster.yaml"
    descriptor.write_text("one")
    options, report = Options(cluster_desc=descriptor), Report("", Verdict.PASS)
    ReportCache(b"graph", options).store(report)
    assert ReportCache(b"graph", options).load() == report
    assert ReportCache(b"graph ", options).load() is None
    for change in (
        {"strict": True},
        {"l1_small_size": 0},
        {"retain_inputs": True},
        {"fix_budget": 1},
        {"cache": False},
    ):
        assert ReportCache(b"graph", replace(options, **change)).load() is None
    descriptor.write_text("two")
    assert ReportCache(b"graph", options).load() is None


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-3], lambda data: data[:40] + b"x" + data[41:]]
)
def test_a_damaged_entry_is_replaced(check, entries, damage):
    first = check(fault("blocks"), cache=True)
    (entry,) = entries()
    sound = entry.read_bytes()
    entry.write_bytes(damage(sound))
    assert check(fault("blocks"), cache=True) == first
    assert entry.read_bytes() == sound


def test_a_crash_is_not_cached(check, entries):
    assert check(fault("stride"), cache=True).findings[0].kind == "crash"
    assert entries() == []


def test_an_unusable_folder_only_costs_a_run(check, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    assert check(passing(), cache=True).verdict == "pass"


def test_the_cap_holds_under_concurrent_use(entries, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 32 * 4096)

    def use(number):
        entry, report = ReportCache(b"%d" % (number // 2), Options()), Report("", Verdict.PASS, op_count=number // 2)
        entry.store(report)
        return entry.load() in (None, report)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(use, range(400)))
    assert 0 < len(entries()) <= 32
