"""Plant an error in the product's own source, to show that a check would notice it."""

import ast
import inspect
import sys
import textwrap
from contextlib import contextmanager

import pytest

from bnp_core.testing import WrongDistribution


@contextmanager
def expect_mutation_detected(function, right, wrong):
    """Within the block, `function` has the text `right` replaced by `wrong`; a check must fail.

    `function` is a kernel, a plain function or a method. It and the kernels that call it run
    interpreted, so nothing is recompiled. Reach it through a `bnp_` module, not through a name
    that the test imported.
    """
    original = getattr(function, "py_func", function)
    source = inspect.getsource(original)
    assert source.count(right) == 1, f"{right!r} must occur exactly once in {original.__name__}"
    tree = ast.parse(textwrap.dedent(source.replace(right, wrong)))
    tree.body[0].decorator_list = []
    defined = {}
    exec(compile(tree, "<planted>", "exec"), original.__globals__, defined)
    with pytest.MonkeyPatch.context() as patch:
        _replace(patch, function, defined[original.__name__])
        with pytest.raises(WrongDistribution):
            yield


def _replace(patch, function, replacement):
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("bnp_")]
    classes = {
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and value.__module__.startswith("bnp_")
    }
    for owner in (*modules, *classes):
        for name, value in list(vars(owner).items()):
            if value is function:
                patch.setattr(owner, name, replacement)
    for module in modules:
        for name in list(vars(module)):
            caller = vars(module)[name]
            body = getattr(caller, "py_func", None)
            if inspect.isfunction(body) and function.__name__ in body.__code__.co_names:
                _replace(patch, caller, body)
