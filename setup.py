"""Builds the Go library into the package. Everything else is in pyproject.toml."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import setuptools_golang
from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext

GO_MODULE = "github.com/paimon-go/paimon_go"


def go_env(name):
    return subprocess.check_output(["go", "env", name], text=True).strip()


class BuildLibrary(setuptools_golang._get_build_ext_cls(build_ext, GO_MODULE)):
    """Builds a plain shared library, which knows nothing of Python."""

    def get_ext_filename(self, fullname):
        return os.path.join(*fullname.split(".")) + ".so"

    def run(self):
        if shutil.which("go") is None:
            raise SystemExit("Building paimon_go needs Go and a C compiler: install them, or install a wheel.")
        if self.editable_mode:
            subprocess.check_call(["make", "lib"])
        else:
            super().run()

    def build_extension(self, ext):
        # Left alone, setuptools-golang downloads every module again. With -v, `pip install -v` names each package.
        os.environ.setdefault("SETUPTOOLS_GOLANG_GOPATH", go_env("GOPATH"))
        os.environ.update(CGO_ENABLED="1", GOFLAGS=f"{go_env('GOFLAGS')} -trimpath -v")

        # Its C flags are for Python extensions, and replace Go's own. Without them C is optimised, and the packages
        # that `make` has compiled need no second compile.
        self.compiler.include_dirs = []
        setuptools_golang._get_ldflags = lambda: ""
        self.build_lib = os.path.abspath(self.build_lib)

        # It also copies the whole working directory, virtual environments and all, so it gets one with only Go in it.
        checkout = Path.cwd()
        with tempfile.TemporaryDirectory() as sources:
            for name in ("cabi", "gocore"):
                shutil.copytree(name, Path(sources, name))
            for name in ("go.mod", "go.sum"):
                shutil.copy(name, sources)
            os.chdir(sources)
            try:
                super().build_extension(ext)
            finally:
                os.chdir(checkout)
        Path(self.get_ext_fullpath(ext.name)).with_suffix(".h").unlink(missing_ok=True)


class AnyPythonWheel(bdist_wheel):
    """The library is loaded with ctypes, so one wheel serves every Python on a platform."""

    def get_tag(self):
        return "py3", "none", super().get_tag()[2]


setup(
    ext_modules=[Extension("paimon_go.libpaimon", ["cabi/main.go"])],
    cmdclass={"build_ext": BuildLibrary, "bdist_wheel": AnyPythonWheel},
)
