/* SPDX-License-Identifier: Apache-2.0 */
/* The method table, and which cgroups count as services. */
#include "tests/unit/unit.h"

#include "protocol/base/alloc.h"
#include "protocol/control/method.h"
#include "protocol/control/places.h"

static void assert_service(const char *cgroup, const char *service) {
    HS_AUTO_FREE char *found = hs_strndup(cgroup, hs_scope_service_length(cgroup));
    assert_string_equal(found, service);
}

#define USER_MANAGER "/user.slice/user-1000.slice/user@1000.service"

static void shells_and_the_daemons_own_unit_are_in_no_service(void **state) {
    assert_service("/\n", "");
    assert_service("/user.slice/user-1000.slice/session-3.scope\n", "");
    assert_service(USER_MANAGER "/app.slice/vte-spawn-1.scope\n", "");
    assert_service(USER_MANAGER "/app.slice/app-org.kde.konsole@1.service\n", "");
    assert_service(USER_MANAGER "/app.slice/hairspringd.service/daemon\n", "");
    assert_service("/init.scope\n0::/other.service\n", "");
}

static void a_service_is_one_scope_with_all_below_it(void **state) {
    assert_service("/system.slice/ci@1.service\n", "/system.slice/ci@1.service");
    assert_service("/system.slice/ci@1.service/step/2\n", "/system.slice/ci@1.service");
    assert_service(USER_MANAGER "/app.slice/ci.service", USER_MANAGER "/app.slice/ci.service");
}

static void every_method_is_described_and_needs_its_role(void **state) {
    for (hs_method_id id = 0; id < HS_METHOD_COUNT; id++) {
        const hs_method *method = &hs_methods[id];
        hs_error err;
        assert_int_equal(hs_method_find(method->name, &err), id);
        assert_non_null(method->description);
        for (hs_role role = HS_ROLE_NONE; role <= HS_ROLE_ADMIN; role++)
            assert_int_equal(hs_method_check(id, (hs_rights){role, true}, NULL, &err) == -EACCES,
                             role < method->role);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shells_and_the_daemons_own_unit_are_in_no_service),
        cmocka_unit_test(a_service_is_one_scope_with_all_below_it),
        cmocka_unit_test(every_method_is_described_and_needs_its_role),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
