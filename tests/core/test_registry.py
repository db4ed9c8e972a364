import pkgutil
from importlib import import_module

import pytest

import algorank.core
from algorank.core.method import Method
from algorank.core.registry import METHODS, resolve
from algorank.errors import InvalidInput


def test_every_method_is_registered_under_its_own_name():
    modules = pkgutil.walk_packages(algorank.core.__path__, "algorank.core.")
    methods = {
        member
        for module in modules
        if not module.name.startswith("algorank.core.evaluation")  # baselines are no methods
        for member in vars(import_module(module.name)).values()
        if isinstance(member, type) and issubclass(member, Method) and "name" in vars(member)
    }
    assert {method.name: method for method in methods} == dict(METHODS)


def test_an_unknown_method_is_refused_with_the_known_ones():
    with pytest.raises(InvalidInput, match="Use one of: auto, average_rank"):
        resolve("best", None)
