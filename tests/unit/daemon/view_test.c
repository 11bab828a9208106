/* SPDX-License-Identifier: Apache-2.0 */
/* What a job is shown, on trees made here. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/supervisor/keeper/libraries.h"
#include "daemon/supervisor/keeper/needs.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/path.h"
#include "protocol/base/rng.h"
#include "protocol/base/text.h"

static char *root;
static hs_view view;
static char **kept;

/* The text lasts until the case ends. */
static const char *keep(char *text) {
    arrput(kept, text);
    return text;
}

static const char *at(const char *name) {
    return keep(hs_path_join(root, name));
}

static const char *with_parent(const char *name) {
    hs_error err;
    assert_int_equal(hs_make_folders(keep(hs_path_parent(at(name))), 0755, &err), 0);
    return at(name);
}

static void put_bytes(const char *name, const void *bytes, size_t size) {
    FILE *file = fopen(with_parent(name), "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(chmod(at(name), 0755), 0);
}

static void put(const char *name, const char *text) {
    put_bytes(name, text, strlen(text));
}

static void put_link(const char *name, const char *target) {
    assert_int_equal(symlink(target, with_parent(name)), 0);
}

static bool shown(const char *name) {
    return hs_view_covers(&view, at(name));
}

static void shell(const char *command) {
    assert_int_equal(system(keep(hs_format("cd '%s' && %s", root, command))), 0);
}

static int set_up(void **state) {
    char folder[] = "/tmp/hs-view-XXXXXX";
    root = realpath(mkdtemp(folder), NULL);
    put("project/file", "");
    put("home/secret", "");
    return 0;
}

static int tear_down(void **state) {
    hs_remove_tree(root);
    free(root);
    hs_texts_free(HS_TAKE(kept));
    hs_view_done(&view);
    view = (hs_view){0};
    return 0;
}

static void show_job(const char *command) {
    HS_AUTO_VALUE json_object *value = json_tokener_parse(
        keep(hs_format("{'version': 1, 'mode': 'search', 'project': '%s', 'target': {'name': 't', 'kind': "
                       "'process', 'command': ['%s'], 'env': {'HOME': '%s', 'PATH': '%s'}}}",
                       at("project"), command, at("home"), at("home/bin"))));
    HS_AUTO_VALUE json_object *warnings = hs_new_array();
    HS_CLEANUP(hs_job_freep) hs_job *job = NULL;
    hs_error err;
    if (hs_job_from_value(value, &job, &err) < 0 || hs_needs_show_job(&view, job, warnings, &err) < 0)
        fail_msg("%s", err.message);
    assert_true(shown("project/file"));
    assert_false(shown("home/secret"));
}

static void a_program_in_home_comes_alone(void **state) {
    put("home/tool", "");
    show_job(at("home/tool"));
    assert_true(shown("home/tool"));
}

static void a_program_in_home_bin_brings_only_the_libraries(void **state) {
    put("home/bin/tool", "");
    put("home/lib/part", "");
    show_job("tool");
    assert_true(shown("home/bin/tool") && shown("home/lib/part"));
}

static void dot_local_is_not_an_installation(void **state) {
    put("home/.local/bin/tool", "");
    put("home/.local/lib/part", "");
    put("home/.local/share/keyring", "");
    show_job(at("home/.local/bin/tool"));
    assert_true(shown("home/.local/lib/part"));
    assert_false(shown("home/.local/share/keyring"));
}

static void a_script_brings_its_venv_and_that_its_python(void **state) {
    put("home/python/bin/python3", "");
    put("home/python/lib/os.py", "");
    put("home/venv/pyvenv.cfg", "");
    put_link("home/venv/bin/python", "../../python/bin/python3");
    put_link("home/bin/python", at("home/venv/bin/python"));
    put("project/script", "#!/usr/bin/env -S python -u\r\n");
    show_job("./script");
    assert_true(shown("home/venv/pyvenv.cfg") && shown("home/python/lib/os.py"));
}

static void dotnet_brings_only_its_runtime(void **state) {
    put("home/.dotnet/dotnet", "");
    put("home/.dotnet/host/fxr/part", "");
    put("home/.dotnet/shared/part", "");
    put("home/.dotnet/corefx/key", "");
    show_job(at("home/.dotnet/dotnet"));
    assert_true(shown("home/.dotnet/host/fxr/part") && shown("home/.dotnet/shared/part"));
    assert_false(shown("home/.dotnet/corefx/key"));
}

static void a_venv_of_copies_brings_its_base(void **state) {
    put("home/python/bin/python3", "");
    put("home/python/lib/os.py", "");
    put("home/venv/pyvenv.cfg", keep(hs_format("home = %s\n", at("home/python/bin"))));
    put("home/venv/bin/python", "");
    show_job(at("home/venv/bin/python"));
    assert_true(shown("home/python/lib/os.py"));
}

static void build_program_with_libraries(void) {
    put("home/deep/empty.c", "int main(void) { return 0; }");
    shell("cd home && cc -shared deep/empty.c -o deep/libinner.so && cc -shared deep/empty.c -o libouter.so "
          "-Wl,--no-as-needed -Ldeep -linner '-Wl,-rpath,$ORIGIN/deep' && cc deep/empty.c -o tool "
          "-Wl,--no-as-needed -L. -louter '-Wl,-rpath,$ORIGIN'");
}

static void libraries_are_found_through_each_other(void **state) {
    build_program_with_libraries();
    show_job(at("home/tool"));
    assert_true(shown("home/libouter.so") && shown("home/deep/libinner.so"));
}

static void a_damaged_program_is_read_safely(void **state) {
    build_program_with_libraries();
    HS_AUTO_FREE char *bytes = NULL;
    size_t size = 0;
    hs_error err;
    assert_int_equal(hs_read_file(at("home/tool"), HS_MIB, &bytes, &size, &err), 0);
    hs_rng rng = {.state = 1};
    size_t still_understood = 0;
    for (int round = 0; round < 300; round++) {
        bytes[8 + hs_rng_below(&rng, round % 2 ? HS_KIB : size - 8)] = (char)hs_rng_next(&rng);
        put_bytes("damaged", bytes, round % 5 ? size : hs_rng_below(&rng, size));
        HS_CLEANUP(hs_libraries_done) hs_libraries found = {0};
        hs_libraries_read(at("damaged"), &found);
        still_understood += hs_text_is(found.search_path, "$ORIGIN");
    }
    assert_in_range(still_understood, 1, 299);
}

static void hidden_and_kernel_paths_are_never_shown_or_admitted(void **state) {
    put("project/state/store", "");
    put_link("project/alias", "state/store");
    put_link("project/kernel", "/proc/version");
    hs_view_hide(&view, at("project/state"));
    const char *const paths[] = {at("project/state/store"), at("project/alias"), at("project/kernel"), "/",
                                 "/dev/null"};
    for (size_t i = 0; i < HS_COUNT(paths); i++) {
        assert_false(hs_view_could_show(&view, paths[i]));
        assert_int_equal(hs_view_show(&view, paths[i]), -EPERM);
    }
    assert_true(hs_view_could_show(&view, at("home/secret")));
    assert_false(hs_view_could_show(&view, at("home/absent")));
}

static void paths_resolve_as_the_kernel_resolves_them(void **state) {
    put("a/b/file", "");
    put("a/file", "");
    put_link("b", "a/b");
    put_link("a/a", "../b/..");
    put_link("a/b/a", at("a"));
    put_link("a/b/b", "b");
    static const char *const names[] = {"a", "a", "b", "b", "..", ".", "", "file"};
    hs_rng rng = {.state = 2};
    size_t resolved = 0;
    for (int round = 0; round < 2000; round++) {
        const char *path = at("a/b");
        for (uint64_t left = hs_rng_below(&rng, 6); left > 0; left--)
            path = keep(hs_format("%s/%s", path, names[hs_rng_below(&rng, HS_COUNT(names))]));
        HS_AUTO_FREE char *real = realpath(path, NULL);
        HS_CLEANUP(hs_view_done) hs_view fresh = {0};
        int r = hs_view_show(&fresh, path);
        assert_int_equal(r == 0, real && !hs_text_is(real, "/"));
        if (r == 0)
            assert_string_equal(fresh.shown[0], real);
        resolved += r == 0;
    }
    assert_true(resolved > 500);
}

#define CASE(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest cases[] = {
        CASE(a_program_in_home_comes_alone),
        CASE(a_program_in_home_bin_brings_only_the_libraries),
        CASE(dot_local_is_not_an_installation),
        CASE(a_script_brings_its_venv_and_that_its_python),
        CASE(a_venv_of_copies_brings_its_base),
        CASE(dotnet_brings_only_its_runtime),
        CASE(libraries_are_found_through_each_other),
        CASE(a_damaged_program_is_read_safely),
        CASE(hidden_and_kernel_paths_are_never_shown_or_admitted),
        CASE(paths_resolve_as_the_kernel_resolves_them),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
