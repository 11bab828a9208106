# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# The lint stage of tests/run: each language's formatter, linter and type checker.

# Other releases of these tools format and warn differently.
llvm=14
ruff_version=0.17.8
mypy_version=2.5.0
actionlint_version=1.7.12
java_format_version=1.28.0
node_tools=(eslint@9.39.1 @eslint/js@9.39.1 globals@16.5.0 prettier@3.10.3 typescript@7.1.2)

sdk=protocol/sdk

lint_packages() {
    printf '%s\n' "clang-format-$llvm?" "clang-tidy-$llvm?" junit4 'librust-tokio-dev?' shellcheck
    unless_on_path npm=npm 'rustfmt=rustfmt?' 'clippy-driver=rust-clippy?'
}

# each PATTERN COMMAND...: runs the command on the sources that match, a few at a time, on every core.
each() {
    find backends ctl daemon docs protocol tests -regextype posix-extended \
        -regex "$sdk/[a-z]+/(bin|obj|target)" -prune -o -regex "$1" -print0 |
        xargs -0 -r -n "${batch:-8}" -P "$(nproc)" "${@:2}"
}

skip() {
    echo "SKIPPED: $1"
    skipped=$((skipped + 1))
}

# lint_with TOOL COMMAND...
lint_with() {
    if command -v "$1" >/dev/null; then
        check "$@"
    else
        skip "$1, which this system does not offer"
    fi
}

# python_tool NAME VERSION ARGUMENT...
python_tool() {
    local tool=$1
    [[ "$("$tool" --version 2>/dev/null) " == "$1 $2 "* ]] || tool=build/venv/bin/$1
    if [[ "$("$tool" --version 2>/dev/null) " != "$1 $2 "* ]]; then
        /usr/bin/python3 -m venv build/venv && build/venv/bin/pip install -q "$1==$2" || return
    fi
    "$tool" "${@:3}"
}

run_ruff() {
    python_tool ruff "$ruff_version" check -q . && python_tool ruff "$ruff_version" format -q --diff .
}

# msgpack has no type information.
run_mypy() {
    local sources
    mapfile -t sources < <(each '(backends|ctl|daemon|docs|protocol)/.*\.py' printf '%s\n')
    python_tool mypy "$mypy_version" --strict --ignore-missing-imports --cache-dir build/mypy "${sources[@]}"
}

run_clang_tidy() {
    build build/plain --werror -Dtests=enabled &&
        "run-clang-tidy-$llvm" -p build/plain -quiet -j "$(nproc)" '\.c(c|pp)?$' >build/clang-tidy.log 2>&1 && return
    grep -A3 -E '(error|warning):' build/clang-tidy.log
    return 1
}

run_gofmt() {
    local changes
    changes=$(each '.*\.go' gofmt -d) && [[ -z $changes ]] && return
    echo "$changes"
    return 1
}

# inside FILE-NAME PATH: whether a folder above the path has that file.
inside() {
    [[ $2 == */* ]] && { [[ -f ${2%/*}/$1 ]] || inside "$1" "${2%/*}"; }
}

# new_enough LANGUAGE VERSION MANIFEST SED-SCRIPT: whether the version is at least the one that the script finds in
# the manifest. If not, the manifest's folder is counted as skipped.
new_enough() {
    { sed -n "$4" "$3" && echo "$2"; } | sort -C -V && return
    skip "${3%/*}, which needs a later $1 than $2"
    return 1
}

# A file outside any module is vetted by itself, from the SDK's module so that it can import that.
run_go_vet() {
    local file have status=0
    have=$(go env GOVERSION)
    while read -r file; do
        if [[ $file == *.go ]]; then
            inside go.mod "$file" || (cd "$sdk/go" && go vet "$OLDPWD/$file") || status=1
        elif new_enough Go "$have" "$file" 's/^go /go/p'; then
            (cd "${file%/*}" && go vet ./...) || status=1
        fi
    done < <(each '.*(\.go|/go\.mod)' printf '%s\n')
    return "$status"
}

# clippy_crate FOLDER: on a copy, which takes the lock file. Its dependencies are Debian's, except for
# the benchmarks' peer, which Debian lacks.
clippy_crate() {
    local copy=build/clippy/crates/$1
    local debian=(--config 'source.crates-io.replace-with="debian"'
        --config 'source.debian.directory="/usr/share/cargo/registry"')
    [[ $1 != tests/bench/* ]] || debian=()
    rm -rf "$copy" && mkdir -p "${copy%/*}" && cp -r "$1" "$copy" &&
        cargo clippy -q "${debian[@]}" --manifest-path "$copy/Cargo.toml" --target-dir build/clippy --all-targets \
            -- -D warnings
}

run_clippy() {
    local file have status=0 options=(--edition 2021 -D warnings --emit metadata --out-dir build/clippy)
    have=$(rustc --version | cut -d ' ' -f 2)
    rustc "${options[@]}" --crate-type lib --crate-name hairspring_sdk "$sdk/rust/src/lib.rs" || return
    while read -r file; do
        if [[ $file == *.rs ]]; then
            inside Cargo.toml "$file" ||
                clippy-driver "${options[@]}" -L build/clippy --extern hairspring_sdk "$file" || status=1
        elif new_enough Rust "$have" "$file" 's/^rust-version = "\(.*\)"/\1/p'; then
            clippy_crate "${file%/*}" || status=1
        fi
    done < <(each '.*(\.rs|/Cargo\.toml)' printf '%s\n')
    return "$status"
}

run_javascript_linters() {
    local tools=build/node/node_modules
    npm install --silent --no-audit --no-fund --prefer-offline --prefix build/node "${node_tools[@]}" &&
        batch=1000 each '.*\.([cm]?js|css|html)' "$tools/.bin/prettier" --print-width 110 --log-level warn --check &&
        NODE_PATH=$tools batch=1000 each '.*\.[cm]?js' "$tools/.bin/eslint" --config tests/eslint.config.js &&
        "$tools/.bin/tsc" --checkJs --project daemon/gateway/ui
}

run_javac() {
    batch=1000 each '.*\.java' javac -Xlint:all,-path -Xdoclint:all,-missing -Werror \
        -cp /usr/share/java/junit4.jar -d build/javac
}

run_java_format() {
    local jar=build/google-java-format-$java_format_version-all-deps.jar
    [[ -f $jar ]] || mvn -q --batch-mode org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
        "-Dartifact=com.google.googlejavaformat:google-java-format:$java_format_version:jar:all-deps" \
        -DoutputDirectory="$PWD/build" -f "$sdk/java" || return
    batch=1000 each '.*\.java' java -jar "$jar" --dry-run --set-exit-if-changed
}

run_dotnet_format() {
    local alone=(--source "$PWD/build" --disable-build-servers -p:NuGetAudit=false)
    dotnet build "$sdk/dotnet" "${alone[@]}" -warnaserror --verbosity quiet &&
        dotnet format "$sdk/dotnet" --no-restore --verify-no-changes &&
        dotnet format whitespace docs/examples --folder --verify-no-changes
}

# Debian has no package of it, and conda-forge has.
run_actionlint() {
    local folder=build/actionlint-$actionlint_version
    [[ -x $folder/bin/actionlint ]] ||
        micromamba create -q -y -p "$PWD/$folder" --override-channels -c conda-forge --no-deps \
            "actionlint=$actionlint_version" || return
    "$folder/bin/actionlint" .github/workflows/*.yml &&
        /usr/bin/python3 tests/actions.py | "$folder/bin/actionlint" -stdin-filename packaging/action/action.yml -
}

stage_lint() {
    lint_with "clang-format-$llvm" each '.*\.(c|cc|cpp|h)' "clang-format-$llvm" --dry-run --Werror
    lint_with "clang-tidy-$llvm" run_clang_tidy
    local scripts
    mapfile -t scripts < <(grep -rlIE '^(#!.*\b(ba)?sh|# shellcheck shell=.*)$' .ci backends ctl packaging tests --exclude='*.py')
    lint_with shellcheck shellcheck -x "${scripts[@]}"
    lint_with micromamba run_actionlint
    check ruff run_ruff
    check mypy run_mypy
    lint_with gofmt run_gofmt
    lint_with go run_go_vet
    lint_with rustfmt each '.*\.rs' rustfmt --edition 2021 --check
    lint_with clippy-driver run_clippy
    lint_with mvn run_java_format
    lint_with javac run_javac
    lint_with npm run_javascript_linters
    lint_with dotnet run_dotnet_format
}
