"""Plants a bug in the product, to prove that the simulation's promises can fail."""

import inspect
import textwrap


def plant(monkeypatch, function, right, wrong):
    source, scope = textwrap.dedent(inspect.getsource(function)), {}
    assert right in source
    exec(source.replace(right, wrong), function.__globals__, scope)
    monkeypatch.setattr(function, "__code__", scope[function.__name__].__code__)
