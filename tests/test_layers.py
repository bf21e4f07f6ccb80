"""What import-linter's layers leave open: circles between the modules of one layer."""

from graphlib import TopologicalSorter

import pytest

grimp = pytest.importorskip("grimp")


@pytest.mark.parametrize("package", ["analytic", "ipdsim.repeated"])
def test_no_modules_import_each_other_in_a_circle(package):
    root = package.partition(".")[0]
    graph = grimp.build_graph(root, exclude_type_checking_imports=True, cache_dir=None)
    modules = graph.find_descendants(package)
    imports = {name: graph.find_modules_directly_imported_by(name) & modules for name in modules}
    assert len(list(TopologicalSorter(imports).static_order())) > 10  # it raises on a circle
