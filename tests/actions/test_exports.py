import pkgutil

from firsthand import actions


def test_no_module_hides_a_public_name():
    """Importing a submodule sets the attribute of that name, which would replace a function that is loaded lazily."""
    submodules = {module.name for module in pkgutil.iter_modules(actions.__path__)}
    assert not submodules & set(actions.__all__)
