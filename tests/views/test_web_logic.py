import subprocess
from pathlib import Path

from viewing import program


def test_the_pages_modules():
    tests = sorted((Path(__file__).parents[2] / "web" / "tests").glob("*.test.js"))
    result = subprocess.run(
        [program("node"), "--test", *tests], capture_output=True, text=True, check=False
    )
    assert tests and result.returncode == 0, result.stdout
