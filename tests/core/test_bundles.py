import io
import zipfile
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files import bundles


@dataclass(frozen=True)
class Sample:
    name: str
    weight: float
    values: Array
    layers: tuple[Array, ...]
    extra: Array | None


SAMPLE = Sample("é", np.float32(0.5), np.arange(6.0).reshape(2, 3).T, (np.array([True]), np.float32([1])), None)
PACKED = bundles.pack("rules", SAMPLE)


def rewritten(name, change):
    data = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(PACKED)) as old, zipfile.ZipFile(data, "w") as new:
        for item in old.namelist():
            new.writestr(item, change(old.read(item)) if item == name else old.read(item))
    return data.getvalue()


def test_a_value_comes_back_whole_and_packs_to_the_same_bytes():
    back = bundles.unpack(PACKED, "rules", Sample)
    np.testing.assert_array_equal(back.values, SAMPLE.values)
    assert (back.name, back.weight, back.extra) == ("é", 0.5, None)
    assert [layer.dtype for layer in back.layers] == [bool, np.float32]
    assert bundles.pack("rules", back) == PACKED


def test_a_newer_format_another_kind_and_a_pickle_are_refused():
    newer = rewritten("gridwhy.json", lambda text: text.replace(b'"format": ', b'"format": 9'))
    with pytest.raises(GridwhyError, match="newer gridwhy"):
        bundles.unpack(newer, "rules", Sample)
    with pytest.raises(GridwhyError, match=r"this is a rule base\. Give a line-fault model"):
        bundles.unpack(PACKED, "lines", Sample)
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object))
    with pytest.raises(GridwhyError, match="damaged"):
        bundles.unpack(rewritten("0.npy", lambda _: pickled.getvalue()), "rules", Sample)


@given(st.integers(0, len(PACKED) - 1), st.booleans())
def test_damage_is_refused_or_harmless(place, cut):
    damaged = PACKED[:place] if cut else PACKED[:place] + bytes([PACKED[place] ^ 0x5A]) + PACKED[place + 1 :]
    try:
        back = bundles.unpack(damaged, "rules", Sample, "m.gw")
    except GridwhyError as error:
        assert str(error).startswith("m.gw: ")
    else:
        assert bundles.pack("rules", back) == PACKED


def test_a_failed_save_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(GridwhyError, match="can't be written"):
        bundles.save(tmp_path / "taken", "rules", SAMPLE)
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


def test_a_value_that_was_read_back_packs_to_the_same_bytes():
    packed = bundles.pack("rules", Sample("whole", 1, np.zeros(1), (), None))
    assert bundles.pack("rules", bundles.unpack(packed, "rules", Sample)) == packed
