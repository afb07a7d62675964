import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("ACCELSCOPE_BUILD_DIR", ROOT / "build")).resolve()

# The built Python package, for the tests and for the programs that they start.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.getenv("PYTHONPATH")]))

# A run in the background, or under nohup, starts with these ignored. Tests send them.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(scope="session", autouse=True)
def own_caches(tmp_path_factory):
    """A kernel in the user's caches may come from another checkout, and name that one's files."""
    for variable in ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "XDG_CACHE_HOME"):
        os.environ[variable] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def build_dir():
    return BUILD


@pytest.fixture(scope="session")
def captures():
    path = ROOT.parent / "shared" / "captures"
    if not path.is_dir():
        pytest.skip(f"the captures of real machines are not at {path}")
    return path


@pytest.fixture
def stand_ins(build_dir, monkeypatch):
    folder = build_dir / "lib" / "stand_ins"
    if not (folder / "libcupti.so.13").exists():
        pytest.skip("the stand-ins for CUDA need the headers of CUDA 13")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
    monkeypatch.setenv("ACCELSCOPE_CUPTI", str(folder / "libcupti.so.13"))
    return folder


@pytest.fixture(scope="session")
def nvrtc():
    """Skips only where NVRTC is missing. A recorder that does not compile must fail."""
    from accelscope import _nvrtc, errors

    try:
        _nvrtc.compile_to_ptx("", [])
    except errors.UnsupportedError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def cli(build_dir):
    """Runs the command and checks its exit status."""

    def run(*args, status=0, env=None, timeout=120):
        result = subprocess.run(
            [build_dir / "bin" / "accelscope", *map(str, args)],
            capture_output=True,
            text=True,
            env={**os.environ, **(env or {})},
            timeout=timeout,
            check=False,
        )
        assert result.returncode == status, result.stderr
        return result

    return run
