/* SPDX-License-Identifier: Apache-2.0 */
/* Reads `#!` lines and ELF dynamic sections. The file is not trusted, so it is never mapped, and each read
 * has a fixed size. */
#include "daemon/supervisor/keeper/libraries.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

enum {
    SEGMENTS_MAX = 64,
    DYNAMIC_ENTRIES_MAX = 512,
};

static size_t read_rows(int fd, uint64_t offset, void *rows, size_t row_size, size_t count) {
    ssize_t got = pread(fd, rows, row_size * count, (off_t)offset);
    return got < 0 ? 0 : (size_t)got / row_size;
}

static char *read_text(int fd, uint64_t offset) {
    char text[PATH_MAX];
    return hs_strndup(text, read_rows(fd, offset, text, 1, sizeof text));
}

static uint64_t file_offset(const Elf64_Phdr *segments, size_t count, uint64_t address) {
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && address - segments[i].p_vaddr < segments[i].p_filesz)
            return segments[i].p_offset + (address - segments[i].p_vaddr);
    return 0;
}

static void read_dynamic(int fd, uint64_t offset, const Elf64_Phdr *segments, size_t segment_count,
                         hs_libraries *found) {
    Elf64_Dyn entries[DYNAMIC_ENTRIES_MAX];
    size_t available = read_rows(fd, offset, entries, sizeof *entries, HS_COUNT(entries));
    size_t count = 0;
    uint64_t strings = 0;
    for (; count < available && entries[count].d_tag != DT_NULL; count++)
        if (entries[count].d_tag == DT_STRTAB)
            strings = file_offset(segments, segment_count, entries[count].d_un.d_ptr);

    for (const Elf64_Dyn *entry = entries; strings > 0 && entry < entries + count; entry++) {
        if (entry->d_tag == DT_NEEDED)
            arrput(found->files, read_text(fd, strings + entry->d_un.d_val));
        if ((entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH) && !found->search_path)
            found->search_path = read_text(fd, strings + entry->d_un.d_val);
    }
}

static void read_elf(int fd, hs_libraries *found) {
    Elf64_Ehdr header;
    if (read_rows(fd, 0, &header, sizeof header, 1) != 1 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return;
    Elf64_Phdr segments[SEGMENTS_MAX];
    size_t count =
        read_rows(fd, header.e_phoff, segments, sizeof *segments, HS_MIN(header.e_phnum, HS_COUNT(segments)));
    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type == PT_INTERP)
            arrput(found->files, read_text(fd, segments[i].p_offset));
        if (segments[i].p_type == PT_DYNAMIC)
            read_dynamic(fd, segments[i].p_offset, segments, count, found);
    }
}

static void read_script(char *line, hs_libraries *found) {
    line[strcspn(line, "\r\n")] = '\0';
    char *rest = NULL;
    const char *word = strtok_r(line, " \t", &rest);
    if (!word)
        return;
    arrput(found->files, hs_strdup(word));
    if (!hs_text_ends_with(word, "/env"))
        return;
    while (!found->command && (word = strtok_r(NULL, " \t", &rest)))
        if (word[0] != '-' && !strchr(word, '='))
            found->command = hs_strdup(word);
}

void hs_libraries_read(const char *path, hs_libraries *found) {
    HS_AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    HS_AUTO_FREE char *start = read_text(fd, 0);
    if (hs_text_after(start, ELFMAG))
        read_elf(fd, found);
    else if (hs_text_after(start, "#!"))
        read_script(start + strlen("#!"), found);
}

void hs_libraries_done(hs_libraries *found) {
    hs_texts_free(found->files);
    free(found->search_path);
    free(found->command);
}
