/* No build-id vouches for such a file. So it counts only if it is no newer than the core, and if
 * the core holds other parts of it that agree: those that the process has written to here and
 * there. */
#include "target/core_files.h"

#include "base/file.h"

#include <elf.h>
#include <sys/stat.h>

enum { PAGE_WORDS = CACHE_PAGE_SIZE / sizeof(uint64_t), MOST_PAGES = 16 };

struct agreement {
    size_t compared, equal; /* words, leaving out those that are 0 in both */
};

static void compare_mapping(const struct core_files *files, const struct pps_mapping *range, int fd,
                            struct agreement *agreement)
{
    const uint64_t size = range->end - range->start;
    const uint64_t stride = roundup(size / MOST_PAGES + 1, CACHE_PAGE_SIZE);
    for (uint64_t offset = 0; offset < size; offset += stride) {
        uint64_t dumped[PAGE_WORDS];
        uint64_t stored[PAGE_WORDS] = {0};
        if (!files->read_dumped(files->context, range->start + offset, dumped, sizeof dumped))
            return;
        if (fd >= 0)
            file_read_at(fd, stored, sizeof stored, range->file_offset + offset);
        for (size_t i = 0; i < PAGE_WORDS; i++) {
            agreement->compared += dumped[i] || stored[i];
            agreement->equal += dumped[i] && dumped[i] == stored[i];
        }
    }
}

static bool is_elf(int fd)
{
    char magic[SELFMAG];
    return fd >= 0 && file_read_at(fd, magic, sizeof magic, 0) == sizeof magic &&
           memcmp(magic, ELFMAG, sizeof magic) == 0;
}

static int open_if_unchanged(const struct core_files *files, const struct mapping *wanted)
{
    struct target *target = files->target;
    int fd = wanted->deleted ? -1 : root_open_as(target->root, wanted->path, &target->user);
    struct agreement agreement = {0};
    ARRAY_EACH (mapping, &target->mappings) {
        if (mapping_same_file(mapping, wanted))
            compare_mapping(files, &mapping->range, fd, &agreement);
    }
    const bool can_be_checked = agreement.compared && !is_elf(fd);
    struct stat status;
    if (can_be_checked && fd >= 0 && fstat(fd, &status) == 0 && status.st_mtime <= target->time &&
        agreement.equal > agreement.compared - agreement.compared / 4)
        return fd;
    /* The start of an ELF file is read before it is known for a module, which has its own remark.
     */
    if (can_be_checked && wanted->range.file_offset)
        target_remark(target, fd < 0 ? "file-missing" : "file-mismatch", false,
                      "the core leaves out a part of %s, and that file %s", wanted->path,
                      fd < 0 ? "cannot be read" : "has changed since");
    close_fd(&fd);
    return -1;
}

static int file_of(struct core_files *files, const struct mapping *mapping)
{
    for (size_t i = 0; i < files->count; i++) {
        if (strcmp(files->asked_for[i].path, mapping->path) == 0)
            return files->asked_for[i].fd;
    }
    if (files->count == MOST_CORE_FILES)
        return -1;
    const struct core_file file = {mapping->path, open_if_unchanged(files, mapping)};
    files->asked_for[files->count++] = file;
    return file.fd;
}

bool core_files_read(struct core_files *files, uint64_t address, void *buffer, size_t size)
{
    const struct mapping *mapping = mapping_at(&files->target->mappings, address);
    if (!mapping || !mapping_is_file(mapping) || mapping->range.module ||
        mapping->range.access != PPS_MAP_READ || size > mapping->range.end - address)
        return false;
    const int fd = file_of(files, mapping);
    const uint64_t offset = mapping->range.file_offset + (address - mapping->range.start);
    return fd >= 0 && file_read_at(fd, buffer, size, offset) == size;
}

void core_files_close(struct core_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        close_fd(&files->asked_for[i].fd);
}
