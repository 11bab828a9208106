# SPDX-License-Identifier: Apache-2.0
"""Installs each SDK as docs/sdks.md says, and builds programs with it.

A language's function gets a clone of the SDKs and a project with its source in place. It returns the command
that runs the program.
"""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PREFIX, REPOSITORY

SOURCES = {
    "c": "main.c",
    "go": "main.go",
    "rust": "src/main.rs",
    "python": "main.py",
    "java": "Orders.java",
    "dotnet": "Program.cs",
}
TOOLS = {"go": ["go"], "rust": ["cargo"], "java": ["javac", "mvn"], "dotnet": ["dotnet"]}


def case(language):
    """The language as a test's parameter, which is skipped if its tools are missing."""
    missing = [tool for tool in ["git", *TOOLS.get(language, [])] if not shutil.which(tool)]
    remedy = "; tests/run installs it only if micromamba is on the PATH" if "dotnet" in missing else ""
    reason = f"{' and '.join(missing)} is not installed{remedy}"
    return pytest.param(language, marks=pytest.mark.skipif(bool(missing), reason=reason))


def run(folder, *command, **env):
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, f"{' '.join(words)}\n{done.stdout}\n{done.stderr}"
    return done.stdout


class Clone:
    """A git repository that holds the SDKs as they are now. All of pytest's workers share it."""

    def __init__(self, scratch):
        self.scratch = scratch
        self.top = self.once("clone", self.commit)
        self.url = self.top.as_uri()
        self.sdk = self.top / "protocol/sdk"

    @staticmethod
    def commit(top):
        built = shutil.ignore_patterns("target", "bin", "obj", "__pycache__")
        shutil.copytree(REPOSITORY / "protocol/sdk", top / "protocol/sdk", ignore=built)
        run(top, "git", "init")
        run(top, "git", "add", ".")
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"]
        run(top, "git", *author, "commit", "-m", "SDKs")

    def once(self, name, fill):
        """A folder that the first worker to ask fills."""
        folder = self.scratch / name
        with (self.scratch / f"{name}.lock").open("a+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if os.fstat(lock.fileno()).st_size == 0:
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                lock.write("filled")
        return folder


def c_flags(project):
    (description,) = PREFIX.rglob("hairspring-sdk.pc")
    moved = f"--define-variable=prefix={PREFIX}"
    return run(project, "pkg-config", moved, "--cflags", "--libs", description).split()


def build_c(clone, project):
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    run(project, "cc", *strict, "-g", "-O2", "-o", "main", "main.c", *c_flags(project))
    return ["./main"]


def build_go(clone, project):
    run(project, "go", "mod", "init", "example.com/orders")
    run(project, "go", "mod", "edit", f"-replace=hairspring={clone.sdk}/go")
    run(project, "go", "mod", "tidy")
    run(project, "go", "build", "-buildvcs=false", "-o", "main")
    return ["./main"]


def cargo_build(clone, project, more=""):
    package = '[package]\nname = "orders"\nversion = "1.0.0"\nedition = "2021"\n'
    needs = f'[dependencies]\nhairspring-sdk = {{ git = "{clone.url}" }}\n'
    (project / "Cargo.toml").write_text(package + needs + more)
    run(project, "cargo", "build", "--target-dir", "target", CARGO_HOME=str(project.parent / "cargo"))


def build_rust(clone, project):
    cargo_build(clone, project)
    return ["target/debug/orders"]


def build_python(clone, project):
    def install(venv):
        run(venv, "/usr/bin/python3", "-m", "venv", ".")
        run(venv, "bin/pip", "install", f"git+{clone.url}#subdirectory=protocol/sdk/python")

    unused = shutil.ignore_patterns("pip", "setuptools*", "distutils-precedence.pth")
    shutil.copytree(clone.once("venv", install), project / ".venv", symlinks=True, ignore=unused)
    return [".venv/bin/python", "main.py"]


def build_java(clone, project):
    def package(folder):
        run(clone.sdk / "java", "mvn", "--batch-mode", "package")
        (jar,) = (clone.sdk / "java/target").glob("*.jar")
        shutil.copy(jar, folder / "sdk.jar")

    shutil.copy(clone.once("jar", package) / "sdk.jar", project)
    run(project, "javac", "--release", "11", "-encoding", "UTF-8", "-cp", "sdk.jar", "Orders.java")
    return ["java", "-cp", "sdk.jar:.", "Orders"]


CONSOLE_PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net8.0</TargetFramework>
    <RollForward>Major</RollForward>
    <UseAppHost>false</UseAppHost>
    <ImplicitUsings>enable</ImplicitUsings>
    <InvariantGlobalization>true</InvariantGlobalization>
  </PropertyGroup>
  <ItemGroup><PackageReference Include="Hairspring.Sdk" Version="*" /></ItemGroup>
</Project>
"""


def build_dotnet(clone, project):
    def dotnet(folder, *arguments, feed):
        offline = ["--source", feed, "--disable-build-servers", "-p:NuGetAudit=false"]
        quiet = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true"}
        run(folder, "dotnet", *arguments, *offline, NUGET_PACKAGES=str(project.parent / "nuget"), **quiet)

    feed = clone.once("feed", lambda feed: dotnet(clone.sdk / "dotnet", "pack", "-o", feed, feed=feed))
    (project / "orders.csproj").write_text(CONSOLE_PROJECT)
    dotnet(project, "build", "-o", "out", feed=feed)

    # The tests' user may be unable to read the installation. It gets one in its home, as is usual.
    installed, own = Path(shutil.which("dotnet")).resolve().parent, project.parent / "home/.dotnet"
    for part in ("host", "shared/Microsoft.NETCore.App"):
        shutil.copytree(installed / part, own / part)
    return [shutil.copy(installed / "dotnet", own), "out/orders.dll"]


BUILDERS = {
    "c": build_c,
    "go": build_go,
    "rust": build_rust,
    "python": build_python,
    "java": build_java,
    "dotnet": build_dotnet,
}


def build(clone, language, project, source):
    path = project / SOURCES[language]
    path.parent.mkdir(exist_ok=True)
    path.write_text(source)
    return BUILDERS[language](clone, project)
