#include "target/core.h"

#include "base/file.h"
#include "target/core_files.h"
#include "target/core_notes.h"
#include "target/cpu.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#define LARGEST_NOTES (1 * GIB)

enum { MOST_SEGMENTS = 1 << 24 };

/* Memory that the file holds, unless it was cut short. */
struct dumped {
    uint64_t start, size, offset;
};

struct core {
    struct target target;
    int fd;
    uint64_t file_size;
    uint64_t expected_size;
    ARRAY(struct dumped) dumped;
    mapping_array segments;
    struct core_notes notes;
    struct core_files files;
};

static int compare_dumped(const void *left, const void *right)
{
    return COMPARE(((const struct dumped *)left)->start, ((const struct dumped *)right)->start);
}

static int compare_address_with_dumped(const void *key, const void *item)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct dumped *dumped = item;
    return address < dumped->start ? -1 : address - dumped->start >= dumped->size;
}

static bool read_dumped(void *context, uint64_t address, void *buffer, size_t size)
{
    const struct core *core = context;
    for (size_t done = 0, part; done < size; done += part) {
        const uint64_t next = address + done;
        const struct dumped *dumped = core->dumped.count
                                          ? bsearch(&next, core->dumped.items, core->dumped.count,
                                                    sizeof *dumped, compare_address_with_dumped)
                                          : NULL;
        if (!dumped)
            return false;
        const uint64_t skipped = next - dumped->start;
        part = MIN(size - done, dumped->size - skipped);
        if (file_read_at(core->fd, (char *)buffer + done, part, dumped->offset + skipped) != part)
            return false;
    }
    return true;
}

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    struct core *core = context;
    /* A core of our own, which lists its mappings, also leaves out what has been written to. */
    return read_dumped(core, address, buffer, size) ||
           (!core->notes.mappings.count && core_files_read(&core->files, address, buffer, size));
}

static const char *machine_name(unsigned machine)
{
    static const struct {
        unsigned machine;
        const char *name;
    } names[] = {
        {EM_X86_64, "x86-64"}, {EM_AARCH64, "aarch64"}, {EM_386, "i386"},  {EM_ARM, "arm"},
        {EM_PPC64, "ppc64"},   {EM_PPC, "ppc"},         {EM_S390, "s390"}, {EM_RISCV, "riscv"},
        {EM_MIPS, "mips"},     {EM_SPARCV9, "sparc64"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].machine == machine)
            return names[i].name;
    }
    return "an unknown CPU";
}

static bool check_header(const struct core *core, Elf *elf, GElf_Ehdr *header, struct error *error)
{
    if (!elf || !gelf_getehdr(elf, header))
        return core->file_size < sizeof *header
                   ? FAIL(error,
                          "the file is truncated inside its ELF header, at %" PRIu64 " bytes",
                          core->file_size)
                   : FAIL(error, "its ELF header is damaged");
    if (header->e_type == ET_EXEC || header->e_type == ET_DYN)
        return FAIL(error, "this is an executable or a shared library, not a core file; give a pid "
                           "or a core, and name the program with --exe if it has moved");
    if (header->e_type != ET_CORE)
        return FAIL(error, "this is an ELF object file, not a core file");
    if (header->e_machine != cpu_elf_machine)
        return FAIL(error, "this core is from another CPU, %s; this pyperlstack reads %s cores",
                    machine_name(header->e_machine), machine_name(cpu_elf_machine));
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return FAIL(error,
                    "this core is of a 32-bit or big-endian process, which is not supported");
    return header->e_phentsize == sizeof(Elf64_Phdr) || FAIL(error, "its ELF header is damaged");
}

/* What the file still has of a range. */
static Elf_Data *surviving(struct core *core, Elf *elf, uint64_t offset, uint64_t size,
                           Elf_Type type)
{
    if (!fits_within(offset, size, INT64_MAX))
        return NULL;
    core->expected_size = MAX(core->expected_size, offset + size);
    size = offset < core->file_size ? MIN(size, core->file_size - offset) : 0;
    return size ? elf_getdata_rawchunk(elf, (int64_t)offset, MIN(size, LARGEST_NOTES), type) : NULL;
}

/* A count above 65,534 is in a section header at the very end, the first thing that a truncated
 * core loses. The kernel puts the first segment right after the table, which tells it too. */
static size_t count_segments(const struct core *core, const GElf_Ehdr *header)
{
    Elf64_Shdr section;
    Elf64_Phdr first;
    if (header->e_phnum != PN_XNUM)
        return header->e_phnum;
    if (file_read_at(core->fd, &section, sizeof section, header->e_shoff) == sizeof section)
        return MIN(section.sh_info, MOST_SEGMENTS);
    if (file_read_at(core->fd, &first, sizeof first, header->e_phoff) == sizeof first &&
        first.p_offset > header->e_phoff)
        return MIN((first.p_offset - header->e_phoff) / sizeof first, MOST_SEGMENTS);
    return 0;
}

static void add_segment(struct core *core, const Elf64_Phdr *segment)
{
    struct arena *arena = &core->target.arena;
    if (!fits_within(segment->p_vaddr, segment->p_memsz, UINT64_MAX) ||
        !fits_within(segment->p_offset, segment->p_filesz, INT64_MAX))
        return;
    *ARRAY_ADD(arena, &core->segments) =
        mapping_of_segment(segment->p_vaddr, segment->p_vaddr + segment->p_memsz, segment->p_flags);
    if (!segment->p_filesz)
        return;
    core->expected_size = MAX(core->expected_size, segment->p_offset + segment->p_filesz);
    *ARRAY_ADD(arena, &core->dumped) = (struct dumped){
        segment->p_vaddr, MIN(segment->p_filesz, segment->p_memsz), segment->p_offset};
}

static void read_segments(struct core *core, Elf *elf, const GElf_Ehdr *header)
{
    const Elf_Data *table = surviving(
        core, elf, header->e_phoff, count_segments(core, header) * sizeof(Elf64_Phdr), ELF_T_PHDR);
    const size_t count = table ? table->d_size / sizeof(Elf64_Phdr) : 0;
    ARRAY_RESERVE(&core->target.arena, &core->segments, count);
    bool has_notes = false;
    for (size_t i = 0; i < count; i++) {
        const Elf64_Phdr *segment = (const Elf64_Phdr *)table->d_buf + i;
        if (segment->p_type == PT_LOAD) {
            add_segment(core, segment);
        } else if (segment->p_type == PT_NOTE && !has_notes) {
            has_notes = true;
            Elf_Data *notes =
                surviving(core, elf, segment->p_offset, segment->p_filesz, ELF_T_NHDR);
            if (notes)
                core_notes_read(&core->target, notes, &core->notes);
        }
    }
    if (header->e_shoff && header->e_shoff <= INT64_MAX)
        core->expected_size = MAX(core->expected_size,
                                  header->e_shoff + MAX(header->e_shnum, 1) * sizeof(Elf64_Shdr));
    ARRAY_SORT(&core->dumped, compare_dumped);
}

static int compare_mappings(const void *left, const void *right)
{
    return COMPARE(((const struct mapping *)left)->range.start,
                   ((const struct mapping *)right)->range.start);
}

/* Segments have the access and NT_FILE the names. gcore writes no segment for unchanged code. */
static void join_mappings(struct core *core)
{
    struct target *target = &core->target;
    mapping_array all = core->notes.mappings.count ? core->notes.mappings : core->segments;
    ARRAY_SORT(&all, compare_mappings);
    ARRAY_RESERVE(&target->arena, &all, all.count + core->notes.files.count + 1);
    const mapping_array sorted = {all.items, all.count, all.count};
    ARRAY_EACH (file, &core->notes.files) {
        struct mapping *segment = mapping_at(&sorted, file->range.start);
        struct mapping *joined = segment ? segment : ARRAY_ADD(&target->arena, &all);
        const uint32_t access = segment ? segment->range.access : PPS_MAP_READ;
        *joined = *file;
        joined->range.access = access;
        joined->access_unknown = !segment;
    }
    ARRAY_SORT(&all, compare_mappings);

    const uint64_t vdso = auxv_value(target->auxv, target->auxv_size, AT_SYSINFO_EHDR);
    target->mappings = (mapping_array){all.items, 0, all.capacity};
    uint64_t covered = 0;
    ARRAY_EACH (mapping, &all) {
        if (mapping->range.start < covered || mapping->range.end <= mapping->range.start)
            continue;
        covered = mapping->range.end;
        if (vdso && mapping->range.start == vdso)
            mapping->path = "[vdso]";
        target->mappings.items[target->mappings.count++] = *mapping;
    }
}

static int compare_threads(const void *left, const void *right)
{
    return COMPARE((*(struct target_thread *const *)left)->tid,
                   (*(struct target_thread *const *)right)->tid);
}

static void describe_process(struct core *core, const struct stat *status)
{
    struct target *target = &core->target;
    const size_t signalled = target->signal.name ? 1 : 0;
    qsort(target->threads.items + signalled, target->threads.count - signalled,
          sizeof *target->threads.items, compare_threads);
    if (!target->pid)
        target->pid = target->threads.items[0]->tid;
    ARRAY_EACH (thread, &target->threads) {
        if ((*thread)->tid == target->pid)
            (*thread)->name = core->notes.program_name;
    }
    /* Whoever owns the file could have written any user into it. */
    if (status->st_uid != 0)
        target->user = (struct credentials){.uid = status->st_uid, .gid = status->st_gid};
    target->time = status->st_mtime;
    target->program_headers = auxv_value(target->auxv, target->auxv_size, AT_PHDR);
    target->command = core_command(target, &core->notes);
}

static bool load(struct core *core, struct error *error)
{
    struct stat status;
    if (fstat(core->fd, &status) != 0)
        return FAIL(error, "%s", strerror(errno));
    core->file_size = (uint64_t)status.st_size;

    /* Read, not mapped: what it costs must follow the stacks, not the file. */
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(core->fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    const bool is_core = check_header(core, elf, &header, error);
    if (is_core)
        read_segments(core, elf, &header);
    elf_end(elf);
    if (!is_core)
        return false;

    struct target *target = &core->target;
    const char *truncation =
        core->expected_size > core->file_size
            ? arena_format(&target->arena,
                           "the core is truncated: expected %" PRIu64 " bytes, found %" PRIu64,
                           core->expected_size, core->file_size)
            : NULL;
    if (!target->threads.count)
        return truncation ? FAIL(error, "%s, and no thread survives", truncation)
                          : FAIL(error, "the core is damaged: it records no thread");
    if (truncation)
        target_remark(target, "core-truncated", true,
                      "%s (check ulimit -c, disk space, and "
                      "ProcessSizeMax and ExternalSizeMax in coredump.conf)",
                      truncation);
    if (!core->notes.files.count)
        target_remark(target, "core-without-files", true,
                      "the core does not list the files that were mapped, so frames have no names");
    join_mappings(core);
    describe_process(core, &status);
    return true;
}

static bool survey(struct target *target, enum insistence insistence, struct error *error)
{
    (void)target, (void)insistence, (void)error;
    return true;
}

static bool add_thread(struct target *target)
{
    (void)target;
    return false;
}

static bool hold(struct target *target, target_job *job, void *context, struct error *error)
{
    (void)target, (void)error;
    job(context);
    return true;
}

static void verify(struct target *target)
{
    (void)target;
}

static void close_core(struct target *target)
{
    struct core *core = CONTAINER_OF(target, struct core, target);
    close_fd(&core->fd);
    core_files_close(&core->files);
    free(core);
}

static const struct target_backend backend = {
    .reads_core = true,
    .survey = survey,
    .add_thread = add_thread,
    .hold = hold,
    .verify = verify,
    .close = close_core,
};

struct target *core_open(int fd, const char *sysroot, struct error *error)
{
    struct core *core = allocate_or_die(sizeof *core);
    core->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    core->target = (struct target){
        .backend = &backend,
        .process = -1,
        .cache = page_cache_create(read_memory, core),
        .root = open(sysroot ? sysroot : "/", O_PATH | O_DIRECTORY | O_CLOEXEC),
        .root_prefix = "",
        .user = {.uid = NOBODY, .gid = NOBODY},
    };
    core->files =
        (struct core_files){.target = &core->target, .read_dumped = read_dumped, .context = core};
    if (core->target.root < 0)
        error_set(error, "cannot open the directory %s: %s", sysroot ? sysroot : "/",
                  strerror(errno));
    else if (load(core, error))
        return &core->target;
    target_close(&core->target);
    return NULL;
}
