/* SPDX-License-Identifier: Apache-2.0 */
/* Looks addresses up in Go's tables, DWARF or the symbol table. libdw's own searches do not serve: they need
 * .debug_aranges, which clang omits, and miss functions that are nested in namespaces or in types. */
#include "backends/process/native/symbols/source.h"

#include <dwarf.h>

#include "backends/process/native/symbols/go.h"
#include "backends/process/native/symbols/names.h"
#include "backends/process/native/symbols/origin.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    NESTING_MAX = 128,
    LINE_SEARCH_BYTES = 256,
};

/* One range of the code of a compilation unit or a function. */
typedef struct span {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Die die;
} span;

typedef struct hs_source_index {
    bool has_read_units;
    Dwarf_Addr bias;
    uint64_t libc_start; /* nothing from here on is the user's */
    span *units;
    struct {
        void *key; /* a unit's entry */
        span *value;
    } * functions;
    struct {
        uint64_t key;
        hs_place *value;
    } * places;
} source_index;

static void add_spans(span **spans, Dwarf_Die *die) {
    span next = {.die = *die};
    Dwarf_Addr base;
    /* Linkers leave the code that they discard at address 0 or 1. */
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &next.start, &next.end)) > 0;)
        if (next.start > 1)
            arrput(*spans, next);
}

static Dwarf_Die *find_span(span *spans, Dwarf_Addr address) {
    HS_FOREACH(each, spans)
        if (address >= each->start && address < each->end)
            return &each->die;
    return NULL;
}

static void add_functions(span **spans, Dwarf_Die *parent, int depth) {
    Dwarf_Die die;
    if (depth == NESTING_MAX || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_spans(spans, &die);
        if (tag != DW_TAG_inlined_subroutine)
            add_functions(spans, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

/* The linker lays libraries out after the program's objects, and this is the first that it takes from libc.
 */
static uint64_t find_libc_start(Dwfl_Module *dwfl) {
    int count = dwfl_module_getsymtab(dwfl);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(dwfl, i, &symbol, &address, NULL, NULL, NULL);
        if (hs_text_is(name, "__libc_start_main") && symbol.st_shndx != SHN_UNDEF)
            return address;
    }
    return UINT64_MAX;
}

static source_index *index_of(hs_module *module) {
    return module->index = module->index ?: HS_NEW(source_index);
}

/* Put off until it is needed, which in a Go program is seldom. */
static source_index *read_units(hs_module *module) {
    source_index *index = index_of(module);
    if (index->has_read_units)
        return index;
    index->has_read_units = true;
    Dwarf *dwarf = dwfl_module_getdwarf(module->dwfl, &index->bias);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_spans(&index->units, &die);
    index->libc_start = hs_is_system_module(module->backing.path) ? 0 : find_libc_start(module->dwfl);
    return index;
}

static Dwarf_Die *find_function(source_index *index, Dwarf_Die *unit, Dwarf_Addr address) {
    if (hmgeti(index->functions, unit->addr) < 0) {
        span *spans = NULL;
        add_functions(&spans, unit, 0);
        hmput(index->functions, unit->addr, spans);
    }
    return find_span(hmget(index->functions, unit->addr), address);
}

/* An array of the function and the calls inlined in it at address, outermost first. */
static Dwarf_Die *find_calls(Dwarf_Die *function, Dwarf_Addr address) {
    Dwarf_Die *calls = NULL;
    arrput(calls, *function);
    Dwarf_Die die;
    int r = dwarf_child(function, &die);
    while (r == 0 && arrlenu(calls) < NESTING_MAX) {
        bool holds = dwarf_haspc(&die, address) > 0;
        if (holds && dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            arrput(calls, die);
        r = holds ? dwarf_child(&die, &die) : dwarf_siblingof(&die, &die);
    }
    return calls;
}

/* LLVM gives line 0 to code that it merged from several lines; the line before it in scope stands in. */
static hs_place find_line(Dwarf_Die *unit, Dwarf_Die *scope, Dwarf_Addr address) {
    Dwarf_Line *row = NULL;
    int line = 0;
    for (int back = 0; line == 0 && back < LINE_SEARCH_BYTES && dwarf_haspc(scope, address - back) > 0;
         back++) {
        row = dwarf_getsrc_die(unit, address - back);
        (void)dwarf_lineno(row, &line);
    }
    return (hs_place){.file = hs_name_file(unit, dwarf_linesrc(row, NULL, NULL)), .line = line};
}

static hs_place find_call_site(Dwarf_Die *unit, Dwarf_Die *call) {
    Dwarf_Attribute attribute;
    Dwarf_Word file, line = 0;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (hs_place){0};
    (void)dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
    return (hs_place){.file = hs_name_file(unit, dwarf_filesrc(files, file, NULL, NULL)), .line = line};
}

static hs_place *places_in_unit(source_index *index, Dwarf_Die *unit, Dwarf_Addr address) {
    Dwarf_Die *function = find_function(index, unit, address);
    HS_AUTO_ARRAY Dwarf_Die *calls = function ? find_calls(function, address) : NULL;
    hs_place *places = NULL;
    arrput(places, find_line(unit, calls ? &arrlast(calls) : unit, address));
    for (size_t i = arrlenu(calls); i-- > 0;) {
        arrlast(places).function = hs_name_function(&calls[i]);
        if (i > 0)
            arrput(places, find_call_site(unit, &calls[i]));
    }
    return places;
}

static char *find_symbol(hs_module *module, uint64_t address) {
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module->dwfl, address, &offset, &symbol, NULL, NULL, NULL);
    return name && name[0] && offset < symbol.st_size ? hs_name_symbol(name) : NULL;
}

static bool is_library_place(const hs_place *place) {
    if (place->file)
        return hs_is_library_source(place->file);
    return place->function && hs_is_library_function(place->function);
}

static hs_place *native_places(hs_module *module, uint64_t address) {
    source_index *index = read_units(module);
    hs_place *places = NULL;
    Dwarf_Die *unit = find_span(index->units, address - index->bias);
    if (unit)
        places = places_in_unit(index, unit, address - index->bias);
    else
        arrput(places, (hs_place){0});
    if (!arrlast(places).function)
        arrlast(places).function = find_symbol(module, address);
    HS_FOREACH(place, places)
        place->is_users = address < index->libc_start && !is_library_place(place);
    return places;
}

const hs_place *hs_source_places(hs_module *module, uint64_t address) {
    source_index *index = index_of(module);
    hs_place *places = hmget(index->places, address) ?: hs_go_places(module, address) ?: native_places(module, address);
    hmput(index->places, address, places);
    return places;
}

bool hs_source_has_lines(hs_module *module) {
    return read_units(module)->units != NULL;
}

void hs_source_index_free(source_index *index) {
    if (!index)
        return;
    for (size_t i = 0; i < hmlenu(index->places); i++) {
        HS_FOREACH(place, index->places[i].value) {
            free(place->function);
            free(place->file);
        }
        arrfree(index->places[i].value);
    }
    for (size_t i = 0; i < hmlenu(index->functions); i++)
        arrfree(index->functions[i].value);
    hmfree(index->places);
    hmfree(index->functions);
    arrfree(index->units);
    free(index);
}
