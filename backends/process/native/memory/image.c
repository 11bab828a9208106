/* SPDX-License-Identifier: Apache-2.0 */
/* Finds and checks the files of a program, before exec's point of no return. */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "backends/process/native/files/open.h"
#include "backends/process/native/files/table.h"
#include "backends/process/native/files/tree.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/memory/layout.h"
#include "backends/process/native/memory/loader.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

#define MARKED_SCRIPT "\xef\xbb\xbf#!"

/* As in Linux. */
enum {
    SCRIPT_LINE_BYTES = 256,
    SCRIPT_DEPTH_MAX = 4
};

static void insert_string(hs_strings *strings, size_t offset, const char *text) {
    size_t size = strlen(text) + 1;
    memcpy(HS_VECTOR_INSERT(HS_WORLD, strings, offset, size), text, size);
}

void hs_strings_add(hs_strings *strings, const char *text) {
    insert_string(strings, strings->count, text);
}

static bool read_part(const hs_backing *file, uint64_t offset, void *bytes, size_t size) {
    return offset <= file->size && size <= file->size - offset &&
           pread(file->fd, bytes, size, (off_t)(file->offset + offset)) == (ssize_t)size;
}

static bool is_loadable(const Elf64_Phdr *segment, uint64_t file_size) {
    return segment->p_filesz <= segment->p_memsz && segment->p_vaddr < HS_GUEST_END &&
           segment->p_memsz < HS_GUEST_END && segment->p_offset <= file_size &&
           segment->p_filesz <= file_size - segment->p_offset &&
           (segment->p_vaddr - segment->p_offset) % HS_PAGE_BYTES == 0;
}

static int read_elf(hs_elf *elf) {
    const Elf64_Ehdr *header = &elf->header;
    if (!read_part(&elf->file, 0, &elf->header, sizeof *header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return -ENOEXEC;
    if (header->e_machine == EM_386)
        return (int)hs_unsupported("32-bit programs");
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64 ||
        (header->e_type != ET_EXEC && header->e_type != ET_DYN) || header->e_phentsize != sizeof(Elf64_Phdr))
        return -ENOEXEC;
    if (header->e_phnum > HS_SEGMENTS_MAX)
        return (int)hs_unsupported("programs with more than %d segments", HS_SEGMENTS_MAX);
    if (!read_part(&elf->file, header->e_phoff, elf->segments, header->e_phnum * sizeof(Elf64_Phdr)))
        return -ENOEXEC;

    bool has_load = false;
    for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + header->e_phnum; segment++) {
        if (segment->p_type == PT_LOAD && !is_loadable(segment, elf->file.size))
            return -ENOEXEC;
        has_load |= segment->p_type == PT_LOAD;
    }
    return has_load ? 0 : -ENOEXEC;
}

static int open_interpreter(hs_image *image, hs_process *process) {
    const hs_elf *program = &image->program;
    for (const Elf64_Phdr *segment = program->segments; segment < program->segments + program->header.e_phnum;
         segment++) {
        if (segment->p_type != PT_INTERP)
            continue;
        char path[PATH_MAX] = {0};
        if (segment->p_filesz >= sizeof path ||
            !read_part(&program->file, segment->p_offset, path, segment->p_filesz))
            return -ENOEXEC;
        int r = hs_files_open_program(process, AT_FDCWD, path, 0, &image->interpreter.node,
                                      &image->interpreter.file);
        if (r < 0)
            return r;
        image->has_interpreter = true;
        return read_elf(&image->interpreter) < 0 ? -ELIBBAD : 0;
    }
    return 0;
}

/* The path by which its interpreter can open it. NULL if that goes through a descriptor that exec will close.
 */
static char *name_script(const hs_process *process, int folder_fd, const char *path) {
    if (folder_fd == AT_FDCWD || *path == '/')
        return hs_strdup(path);
    if (process->files->descriptors.items[folder_fd].close_on_exec)
        return NULL;
    return hs_format("/dev/fd/%d%s%s", folder_fd, *path ? "/" : "", path);
}

/* "#!INTERPRETER [ARGUMENT]": both go before the script's path, which replaces the first argument.
 * Returns 1 if the program is a script, and then the first argument names what to run instead. */
static int unwrap_script(hs_image *image, hs_process *process, int folder_fd, const char *path) {
    char line[SCRIPT_LINE_BYTES + 1] = {0};
    const hs_backing *file = &image->program.file;
    if (!read_part(file, 0, line, HS_MIN(file->size, SCRIPT_LINE_BYTES)) || strncmp(line, "#!", 2) != 0)
        return 0;

    char *end = strchrnul(line, '\n');
    while (end[-1] == ' ' || end[-1] == '\t')
        end--;
    *end = '\0';
    char *interpreter = line + 2 + strspn(line + 2, " \t");
    char *gap = interpreter + strcspn(interpreter, " \t"), *argument = gap + strspn(gap, " \t");
    if (gap == interpreter || gap == line + SCRIPT_LINE_BYTES) /* no name, or one that may be cut short */
        return -ENOEXEC;
    HS_AUTO_FREE char *script = name_script(process, folder_fd, path);
    if (!script)
        return -ENOENT;

    HS_VECTOR_REMOVE(&image->arguments, 0, strlen(image->arguments.items) + 1);
    insert_string(&image->arguments, 0, script);
    if (*argument)
        insert_string(&image->arguments, 0, argument);
    *gap = '\0';
    insert_string(&image->arguments, 0, interpreter);
    return 1;
}

int hs_image_open(hs_image *image, hs_process *process, int folder_fd, const char *path, int flags) {
    if (image->arguments.count == 0)
        hs_strings_add(&image->arguments, "");
    image->name = hs_arena_strdup(HS_WORLD, path);

    char interpreter[SCRIPT_LINE_BYTES];
    for (int depth = 0; depth <= SCRIPT_DEPTH_MAX; depth++) {
        int r = hs_files_open_program(process, folder_fd, path, flags, &image->program.node,
                                      &image->program.file);
        if (r == 0)
            r = unwrap_script(image, process, folder_fd, path);
        if (r < 0)
            return r;
        if (r == 0) {
            r = read_elf(&image->program);
            return r < 0 ? r : open_interpreter(image, process);
        }
        path = memcpy(interpreter, image->arguments.items, strlen(image->arguments.items) + 1);
        folder_fd = AT_FDCWD;
        flags = 0;
    }
    return -ELOOP;
}

const char *hs_image_explain(const hs_image *image, int code) {
    char start[sizeof MARKED_SCRIPT] = "";
    if (code == -ENOENT && image->program.file.size > 0)
        return hs_text_ends_with(image->arguments.items, "\r")
                   ? "its #! line ends in CRLF; end its lines in LF"
                   : "the interpreter that it names is not in the sandbox";
    if (code != -ENOEXEC)
        return NULL;
    return read_part(&image->program.file, 0, start, strlen(MARKED_SCRIPT)) &&
                   hs_text_is(start, MARKED_SCRIPT)
               ? "a byte order mark comes before its #!; save it without one"
               : "it is neither an x86-64 program nor a script that starts with #!";
}

void hs_image_free(hs_image *image) {
    hs_node_unref(image->program.node);
    hs_node_unref(image->interpreter.node);
    hs_arena_free(image->arguments.items);
    hs_arena_free(image->environment.items);
    hs_arena_free(image->name);
    hs_arena_free(image);
}
