#include "run/saved.h"

#include "base/utf8.h"
#include "diagnose/diagnose.h"
#include "format/json_read.h"
#include "input/records.h"
#include "run/selection.h"

enum { MOST_DAMAGE_REPORTS = 100 };

struct reader {
    struct report *report;
    const struct operand *operand;

    /* The snapshots of one run wait here, to be diagnosed together. Only the record after them
     * shows that they are all, and it has to outlive them, so two arenas take turns. */
    ARRAY(struct snapshot *) waiting;
    struct arena record_arenas[2];
    bool turn;
    size_t snapshots;
    size_t selected;

    /* Reports wait until the file has shown that it holds JSON at all. */
    bool holds_json;
    struct arena arena;
    string_array unreported;
    size_t damaged_lines;
};

static void report_damage(struct reader *reader)
{
    ARRAY_EACH (message, &reader->unreported)
        report_failure(reader->report, reader->operand->text, *message);
    reader->unreported.count = 0;
}

static void note_damage(void *context, size_t line, const char *problem, bool is_stray)
{
    struct reader *reader = context;
    if (++reader->damaged_lines <= MOST_DAMAGE_REPORTS)
        *ARRAY_ADD(&reader->arena, &reader->unreported) =
            arena_format(&reader->arena, "line %zu: %s", line, problem);
    reader->holds_json |= !is_stray;
    if (reader->holds_json)
        report_damage(reader);
}

static void report_selected(struct reader *reader, const struct snapshot *snapshot,
                            struct arena *arena)
{
    const struct snapshot selected = select_by_id(arena, snapshot, &reader->operand->selection);
    reader->snapshots++;
    if (!selected.threads.count && reader->operand->selection.count)
        return;
    reader->selected++;
    const char *subject =
        arena_format(arena, "%s: %d%s%s", reader->operand->text, snapshot->pid,
                     snapshot->host ? " on " : "", snapshot->host ? snapshot->host : "");
    report_snapshot(reader->report, subject, &selected);
}

static void report_waiting(struct reader *reader)
{
    AUTO_ARENA struct arena arena = {0};
    if (reader->waiting.count)
        diagnose(reader->waiting.items, reader->waiting.count, &arena);
    ARRAY_EACH (snapshot, &reader->waiting)
        report_selected(reader, *snapshot, &arena);
    reader->waiting.count = 0;
}

/* Returns whether it begins a run. */
static bool add_snapshot(struct reader *reader, struct snapshot *snapshot)
{
    if (reader->waiting.count && !snapshots_are_of_one_run(reader->waiting.items[0], snapshot))
        report_waiting(reader);
    *ARRAY_ADD(&reader->arena, &reader->waiting) = snapshot;
    if (!snapshot->run)
        report_waiting(reader);
    return reader->waiting.count <= 1;
}

static bool use_record(void *context, const struct record *record)
{
    struct reader *reader = context;
    struct json_reading reading;
    struct error error;
    struct arena *arena = &reader->record_arenas[reader->turn];
    if (!reader->waiting.count)
        arena_reset(arena);
    reader->holds_json = true;
    report_damage(reader);
    if (!json_read(&reading, arena, record->text, record->size, &error)) {
        note_damage(reader, record->first_line + reading.faulty_line - 1, error.message, false);
        return true;
    }
    bool begins_run = false;
    ARRAY_EACH (snapshot, &reading.snapshots) {
        if (record->label && !snapshot->label)
            snapshot->label = utf8_repair(arena, record->label);
        begins_run |= add_snapshot(reader, snapshot);
    }
    if (begins_run && reader->waiting.count) {
        reader->turn = !reader->turn;
        arena_reset(&reader->record_arenas[reader->turn]);
    }
    if (report_is_deferred(reader->report))
        progress_show(&reader->report->progress, "%zu snapshots read", reader->snapshots);
    return report_is_writable(reader->report);
}

static bool sum_up(struct reader *reader, const struct input *input, struct error *error)
{
    const char *damage = input->damage.message;
    if (*damage)
        report_failure(reader->report, reader->operand->text, damage);
    if (!reader->holds_json)
        return reader->damaged_lines
                   ? FAIL(error, "this is not a core file, nor the output of pyperlstack --json")
                   : FAIL(error, "there is no snapshot in it");
    if (reader->damaged_lines > MOST_DAMAGE_REPORTS)
        return FAIL(error, "%zu more lines are damaged",
                    reader->damaged_lines - MOST_DAMAGE_REPORTS);
    return reader->selected || !reader->snapshots || FAIL(error, NO_SUCH_THREAD);
}

bool saved_report(struct report *report, const struct operand *operand, struct input *input,
                  struct error *error)
{
    struct reader reader = {.report = report, .operand = operand};
    const struct record_handler handler = {use_record, note_damage, &reader};
    const bool searched = json_can_read(error) && records_find(input, &handler, error);
    report_waiting(&reader);
    arena_free(&reader.record_arenas[0]);
    arena_free(&reader.record_arenas[1]);
    arena_free(&reader.arena);
    return searched && sum_up(&reader, input, error);
}
