"""Every public name, argument, command and flag is listed in public.txt, which may only grow.

After adding one, run ``python tests/test_promises.py`` to list it.
"""

import inspect
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import typer.main

import sparselift as sl
from sparselift._cli.main import application

LIST = Path(__file__).with_name("public.txt")
# Public modules and what they need. The lines of one that cannot be imported are passed over.
MODULES = {"torch": "torch", "dask": "dask", "lite": "numpy"}
ABSENT = tuple(f"{name}." for name, needed in MODULES.items() if not find_spec(needed))


def arguments(name, function):
    """Those that can be given by position are listed with it, since that is a promise too."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, p in enumerate(parameters):
        yield f"{name}({p.name})" if p.kind is p.KEYWORD_ONLY else f"{name}({position}: {p.name})"


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("sparselift")


def python_names(name, thing):
    yield name
    if not inspect.isclass(thing):
        yield from arguments(name, thing) if callable(thing) else ()
        return
    fields = getattr(thing, "__dataclass_fields__", {})
    if not fields and thing not in (sl.Codes, sl.InputError):  # Users do not construct those.
        yield from arguments(name, thing.__init__)
    members = {key for base in thing.__mro__ if is_ours(base) for key in vars(base)} | set(fields)
    for key in members:
        if not key.startswith(("_", "set_")):  # scikit-learn writes the set_*_request methods.
            member = getattr(thing, key, None)
            yield f"{name}.{key}"
            if inspect.isfunction(member) or inspect.ismethod(member):
                yield from arguments(f"{name}.{key}", member)


def command_names(name, command):
    yield name
    for p in command.params:
        yield from (f"{name} {flag}" for flag in p.opts + p.secondary_opts if flag[0] == "-")
    for key, below in getattr(command, "commands", {}).items():
        yield from command_names(f"{name} {key}", below)


def surface():
    things = {name: getattr(sl, name) for name in sl.__all__}
    for name in (name for name in MODULES if f"{name}." not in ABSENT):
        module = import_module(f"sparselift.{name}")
        things |= {f"{name}.{key}": getattr(module, key) for key in module.__all__}
    names = {line for name, thing in things.items() for line in python_names(name, thing)}
    return names | set(command_names("sparselift", typer.main.get_command(application())))


def listed():
    return set(LIST.read_text("utf-8").splitlines())


def test_nothing_public_has_gone():
    assert sorted(line for line in listed() - surface() if not line.startswith(ABSENT)) == []


def test_everything_public_is_listed():
    assert sorted(surface() - listed()) == [], "Meant? Then run python tests/test_promises.py"


if __name__ == "__main__":
    LIST.write_text("".join(f"{line}\n" for line in sorted(listed() | surface())), "utf-8")
