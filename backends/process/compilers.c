/* SPDX-License-Identifier: Apache-2.0 */
/* Knows the usual compilers by name, and how to leave each out of a trial. */
#include "backends/process/compilers.h"

#include <fnmatch.h>
#include <string.h>

#include "protocol/base/alloc.h"

#define RUN_JUNIT "give `java -cp CLASSES org.junit.runner.JUnitCore CLASS` as the command"

static const struct compiler {
    const char *name;
    const char *program;  /* a pattern for the file's name */
    const char *argument; /* if not NULL, a pattern that some argument must match */
    const char *mend;
} compilers[] = {
    {"`go test`", "go", "test", "run `go test -c -o NAME.test` first, and give ./NAME.test as the command"},
    {"Go's compiler", "go", "@(build|install|run)",
     "run `go build` first, and give its program as the command"},
    {"Cargo", "cargo", "@(b|bench|build|nextest|r|run|t|test)",
     "run `cargo test --no-run` first, and give a program that it names as the command"},
    {"rustc", "rustc", "*.rs", "build first, and give the program as the command"},
    {"a C or C++ compiler", "@(cc1|cc1plus|clang?(++)?(-+([0-9])))", NULL,
     "build first, and give the program as the command"},
    {"javac", "javac", NULL, "run javac first, and give `java -cp CLASSES CLASS` as the command"},
    {"Java's compiler", "java", "*.java",
     "run javac first, and give `java -cp CLASSES CLASS` as the command"},
    {"Maven", "mvn?(w)", NULL, "run `mvn test-compile` first, and " RUN_JUNIT},
    {"Gradle", "gradle?(w)", NULL, "run `gradle testClasses` first, and " RUN_JUNIT},
    {"TypeScript's compiler", "@(tsc|ts-node)", NULL,
     "run tsc first, and give `node FILE.js` as the command"},
};

static bool has_argument(const char *pattern, const char *arguments, size_t size) {
    for (const char *word = arguments; word < arguments + size; word += strlen(word) + 1)
        if (fnmatch(pattern, word, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

uint64_t hs_compiler_find(const char *path, const char *arguments, size_t arguments_size) {
    for (size_t i = 0; i < HS_COUNT(compilers); i++)
        if (fnmatch(compilers[i].program, basename(path), FNM_EXTMATCH) == 0 &&
            (!compilers[i].argument || has_argument(compilers[i].argument, arguments, arguments_size)))
            return i + 1;
    return 0;
}

char *hs_compiler_warning(uint64_t code) {
    if (code == 0 || code > HS_COUNT(compilers))
        return NULL;
    return hs_format("every trial runs %s afresh, so the budget goes on compiling; unless the build is what "
                     "you test, %s",
                     compilers[code - 1].name, compilers[code - 1].mend);
}
