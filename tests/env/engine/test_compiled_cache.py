"""The cache of compiled code, tried on a tiny package that holds the real `compiling.py`."""

import importlib
import os
import shutil
import subprocess
import sys

import pytest

from ninetynine_env.core import compiling

SOURCES = {
    "engine/rule.py": """
from tiny.core.compiling import inlined

@inlined
def bonus():
    return 1
""",
    "kernels/habit.py": """
from tiny.core.compiling import inlined

@inlined
def scale():
    return 10
""",
    "kernels/entry.py": """
from tiny.core.compiling import compiled
from tiny.engine.rule import bonus
from tiny.kernels.habit import scale

@compiled
def score(number):
    return number * scale() + bonus()
""",
}
SCRIPT = """
from tiny.kernels.entry import score
print(score(2), sum(score.stats.cache_hits.values()), "numba.np.arraymath" in sys.modules)
"""

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def package(tmp_path, monkeypatch):
    for name, source in SOURCES.items():
        (tmp_path / "tiny" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tiny" / name).write_text(source)
    (tmp_path / "tiny" / "core").mkdir()
    shutil.copy(compiling.__file__, tmp_path / "tiny" / "core")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return tmp_path / "tiny"


def run(number=2):
    """Import the package afresh. Returns the score, and whether its code came from the cache."""
    try:
        score = importlib.import_module("tiny.kernels.entry").score
        return score(number), bool(score.stats.cache_hits)
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "tiny"]:
            del sys.modules[name]


def printed_by_a_new_process(package, first=""):
    command = [sys.executable, "-B", "-c", f"import sys\n{first}{SCRIPT}"]
    return subprocess.check_output(command, cwd=package.parent, text=True).strip()


def edit(path, old, new):
    """Keeping its size and date, as an upgrade from a reproducible wheel may."""
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_cached_code_is_reused_until_a_function_that_it_inlined_is_edited(package):
    assert run() == (21, False)
    assert run() == (21, True)
    edit(package / "engine/rule.py", "return 1", "return 5")
    assert run() == (25, False)
    edit(package / "kernels/habit.py", "return 10", "return 30")
    assert run() == (65, False)


def test_a_cached_start_does_not_import_what_only_compiling_needs(package):
    run()
    assert "numba.np.arraymath" in sys.modules
    assert printed_by_a_new_process(package) == "21 1 False"


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache folder is set as on Linux")
def test_a_read_only_install_caches_in_the_users_folder_or_else_runs_uncached(package, monkeypatch):
    # A file where the cache's folder would go stops even root, whom permissions do not.
    blocked = package / "kernels" / "__pycache__"
    blocked.touch()
    for home, is_cached in (blocked, False), (package / "home", True):
        monkeypatch.setenv("HOME", str(home))
        monkeypatch.setenv("XDG_CACHE_HOME", str(home))
        assert [run(), run()] == [(21, False), (21, is_cached)]


def test_an_edit_in_a_subfolder_is_noticed(package):
    (package / "engine/more").mkdir()
    (package / "engine/more/part.py").write_text("SIZE = 1")
    assert run() == (21, False)
    edit(package / "engine/more/part.py", "1", "2")
    assert run() == (21, False)


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbi", 0.5), ("nbc", 0), ("nbc", 0.5)])
def test_a_damaged_cache_is_compiled_again_and_mended(package, suffix, kept):
    run()
    [file] = package.glob(f"kernels/__pycache__/*.{suffix}")
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert [run(), run()] == [(21, False), (21, True)]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on the size of files")
def test_a_cache_that_cannot_be_written_is_done_without(package):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))"
    assert printed_by_a_new_process(package, limit) == "21 0 True"


def test_two_first_starts_at_once_each_find_their_own_code_later(package):
    """Each starts from an empty cache. One's index lands last, and the other's code."""
    cache, files = package / "kernels" / "__pycache__", []
    for number in 2, 2.5:
        run(number)
        files.append({path: path.read_bytes() for path in cache.iterdir()})
        shutil.rmtree(cache)
    cache.mkdir()
    late_index = {path: content for path, content in files[0].items() if path.suffix == ".nbi"}
    for path, content in (files[0] | files[1] | late_index).items():
        path.write_bytes(content)
    assert [repr(run(2)), repr(run(2.5))] == ["(21, True)", "(26.0, True)"]


def test_two_kinds_of_processor_share_no_file(package, monkeypatch):
    run()
    own = {path: path.read_bytes() for path in package.glob("kernels/__pycache__/*")}
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    assert printed_by_a_new_process(package) == "21 0 True"
    assert {path: path.read_bytes() for path in own} == own


def test_a_failed_write_does_not_bring_back_other_code(package, monkeypatch):
    run(2.5)
    next(package.glob("kernels/__pycache__/*.nbi")).unlink()
    replace = os.replace

    def fail_on_code(source, target):
        if target.endswith(".nbc"):
            raise OSError("No space left on device")
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", fail_on_code)
        assert run() == (21, False)
    assert [repr(run()), repr(run())] == ["(21, False)", "(21, True)"]
