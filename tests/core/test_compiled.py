import os
import subprocess
import sys

SCRIPT = """
from gridwhy.compiled import _compiled, kernel

@kernel
def double(x):
    return 2 * x

print(double(21), bool(_compiled(double.__wrapped__)._code.stats.cache_hits))
"""


def test_a_damaged_cache_is_compiled_afresh_and_then_used_again(tmp_path):
    def run():
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, tmp_path / "script.py"], env=env, text=True).strip()

    (tmp_path / "script.py").write_text(SCRIPT)
    assert run() == "42 False"
    (code,), (index,) = (list(tmp_path.rglob(pattern)) for pattern in ("*.nbc", "*.nbi"))
    data = code.read_bytes()
    code.write_bytes(data[:100] + bytes(1000) + data[1100:])
    assert run() == "42 False"
    index.write_bytes(b"")
    assert (run(), run()) == ("42 False", "42 True")
