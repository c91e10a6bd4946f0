"""Marks the wheel as being for one platform, since it carries the binary."""

from setuptools import Distribution, setup


class WithBinary(Distribution):  # type: ignore[misc]
    def has_ext_modules(self) -> bool:
        return True


setup(distclass=WithBinary, options={"bdist_wheel": {"py_limited_api": "cp311"}})
