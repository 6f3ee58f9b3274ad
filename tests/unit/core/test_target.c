#include "target/denial.h"
#include "target/mapping.h"
#include "target/page_cache.h"
#include "target/prefetch.h"
#include "unit.h"

#include <sys/mman.h>
#include <sys/syscall.h>

TEST(maps_keep_awkward_paths)
{
    char text[] = "1000-2000 r-xp 00003000 fe:00 42      /a b/c\\012d\\x (deleted)\n"
                  "2000-3000 rw-p 00000000 00:00 0 \n"
                  "2800-4000 rw-p 00000000 00:00 0       [overlaps]\n"
                  "nonsense\n"
                  "5000-6000 ---p 00000000 00:00 0";
    AUTO_ARENA struct arena arena = {0};
    const mapping_array mappings = mappings_parse(&arena, text);
    assert_int_equal(mappings.count, 3);

    const struct mapping *file = mapping_at(&mappings, 0x1fff);
    assert_string_equal(file->path, "/a b/c\nd\\x");
    assert_true(file->deleted);
    assert_int_equal(file->inode, 42);
    assert_int_equal(file->range.file_offset, 0x3000);
    assert_int_equal(file->range.access, PPS_MAP_READ | PPS_MAP_EXECUTE);
    assert_string_equal(mapping_at(&mappings, 0x2000)->path, "");
    assert_null(mapping_at(&mappings, 0x3000));
    assert_non_null(mapping_at(&mappings, 0x5000));
}

/* Every byte is its page's number; page 7 is missing. */
static bool read_numbered_pages(void *context, uint64_t address, void *buffer, size_t size)
{
    ++*(int *)context;
    memset(buffer, (int)(address / CACHE_PAGE_SIZE), size);
    return address / CACHE_PAGE_SIZE != 7;
}

TEST(cache_reads_a_page_once_and_never_invents_one)
{
    int reads = 0;
    unsigned char pair[2];
    struct page_cache *cache = page_cache_create(read_numbered_pages, &reads);
    for (int round = 0; round < 3; round++) {
        assert_true(page_cache_read(cache, 6 * CACHE_PAGE_SIZE - 1, pair, sizeof pair));
        assert_memory_equal(pair, "\5\6", sizeof pair);
        assert_false(page_cache_read(cache, 7 * CACHE_PAGE_SIZE - 1, pair, sizeof pair));
    }
    assert_int_equal(reads, 3);
    assert_false(page_cache_read(cache, UINT64_MAX, pair, sizeof pair));

    for (uint64_t i = 0; i < 5000; i++) {
        const uint64_t page = 8 + i * 7 % 1000;
        assert_true(page_cache_read(cache, page * CACHE_PAGE_SIZE, pair, 1));
        assert_int_equal(pair[0], page % 256);
    }
    page_cache_destroy(cache);
}

TEST(cache_grows_only_for_pages_that_are_wanted_again)
{
    enum { FIRST = 8, PAGES = 100 };
    int reads = 0;
    uint64_t held[CACHE_MOST_SLOTS];
    unsigned char byte;
    struct page_cache *cache = page_cache_create(read_numbered_pages, &reads);
    for (int round = 0; round < 10; round++) {
        reads = 0;
        for (uint64_t page = FIRST; page < FIRST + PAGES; page++)
            assert_true(page_cache_read(cache, page * CACHE_PAGE_SIZE, &byte, 1));
        if (round == 0)
            assert_in_range(page_cache_list_used(cache, held, COUNT_OF(held)), 1, PAGES / 4);
    }
    assert_int_equal(reads, 0);
    page_cache_destroy(cache);
}

static bool count_read(void *context, uint64_t address, void *buffer, size_t size)
{
    ++*(int *)context;
    return memcpy(buffer, (const void *)address, size);
}

/* To fault a page in could mean to wait for userfaultfd, with the target stopped. */
TEST(prefetch_reads_anew_and_only_what_is_in_memory)
{
    enum { PAGES = 4, DISCARDED = 1, UNASKED = 2 };
    if (syscall(SYS_move_pages, 0, 0, NULL, NULL, NULL, 0) != 0) {
        print_message("move_pages() is not available here\n");
        skip();
    }
    const size_t step = (size_t)getpagesize();
    char *memory =
        mmap(NULL, PAGES * step, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int reads = 0;
    char byte;
    struct prefetch prefetch;
    struct page_cache *cache = page_cache_create(count_read, &reads);
    for (size_t i = 0; i < PAGES; i++)
        assert_true(page_cache_read(cache, (uintptr_t)memory + i * step, &byte, 1));
    prefetch_learn(&prefetch, cache);

    for (size_t i = 0; i < PAGES; i++)
        memory[i * step] = (char)('a' + i);
    madvise(memory + DISCARDED * step, step, MADV_DONTNEED);
    prefetch_run(&prefetch, cache, getpid());
    unsigned char resident;
    assert_int_equal(mincore(memory + DISCARDED * step, step, &resident), 0);
    assert_false(resident & 1U);

    reads = 0;
    for (size_t i = 0; i < PAGES; i++) {
        if (i == UNASKED)
            continue;
        assert_true(page_cache_read(cache, (uintptr_t)memory + i * step, &byte, 1));
        assert_int_equal(byte, i == DISCARDED ? 0 : 'a' + i);
    }
    assert_int_equal(reads, 1);
    prefetch_learn(&prefetch, cache);
    assert_int_equal(prefetch.count, PAGES - 1);
    page_cache_destroy(cache);
    munmap(memory, PAGES * step);
}

/* A test cannot turn Yama on, since that is a setting of the whole system. */
TEST(denials_are_told_apart)
{
    static const struct {
        struct denial_facts facts;
        const char *words;
    } cases[] = {
        {{1000, 1000, .same_ids = true, .dumpable = true, .yama_scope = 1}, "ptrace_scope is 1"},
        {{1000, 1000, .same_ids = true, .dumpable = true, .yama_scope = 2}, "ptrace_scope is 2"},
        {{0, 0, .have_ptrace_capability = true, .yama_scope = 3}, "ptrace_scope is 3"},
        {{1000, 33, .dumpable = true, .yama_scope = 1}, "another user (uid 33)"},
        {{1000, 1000, .same_ids = true, .yama_scope = 1}, "not dumpable"},
        {{0, 0, .same_ids = true, .dumpable = true, .yama_scope = 1}, "lacks CAP_SYS_PTRACE"},
        {{0, 0, .have_ptrace_capability = true, .yama_scope = 1}, "security module"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        denial_explain(&cases[i].facts, &error);
        assert_non_null(strstr(error.message, cases[i].words));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maps_keep_awkward_paths),
        cmocka_unit_test(cache_reads_a_page_once_and_never_invents_one),
        cmocka_unit_test(cache_grows_only_for_pages_that_are_wanted_again),
        cmocka_unit_test(prefetch_reads_anew_and_only_what_is_in_memory),
        cmocka_unit_test(denials_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
