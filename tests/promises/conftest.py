import lzma
import shutil

import pytest

from ..dashboards.conftest import packages_scanned_once, page  # noqa: F401


@pytest.fixture(scope="session")
def second_release_unpacked(repository, tmp_path_factory):
    """The frozen workspace keeps its largest files compressed."""
    root = tmp_path_factory.mktemp("frozen") / "workspace"
    shutil.copytree(repository / "tests" / "data" / "format-1-release-2", root)
    for packed in list(root.glob("agents/*/*.xz")):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
        packed.unlink()
    return root


@pytest.fixture
def second_release(second_release_unpacked, workspace):
    """Fill the test's workspace with one that the second release made."""
    shutil.copytree(second_release_unpacked, workspace.root, dirs_exist_ok=True)
