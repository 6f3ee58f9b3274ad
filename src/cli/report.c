#include "cli/report.h"

#include "aggregate/profile.h"
#include "cli/selection.h"
#include "format/json.h"
#include "format/json_groups.h"
#include "format/svg.h"
#include "format/text.h"
#include "format/text_groups.h"

void complain(const char *subject, const char *message)
{
    const struct pen pen = {.stream = stderr};
    pen_format(&pen, INK_PLAIN, "pyperlstack: %s%s%s", subject ? subject : "", subject ? ": " : "",
               message);
    pen_newline(&pen);
}

static bool wants_colour(enum colour_choice choice, FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    if (choice != COLOUR_AUTO)
        return choice == COLOUR_ALWAYS;
    return !(refusal && *refusal) && !same_text(getenv("TERM"), "dumb") && isatty(fileno(stream));
}

bool report_open(struct report *report, const struct options *options, struct arena *arena,
                 struct error *error)
{
    *report = (struct report){
        .options = options, .groups.store.view = options->view, .flame.store.view = options->view};
    if (!destination_open(&report->destination, arena, options->output_path, error))
        return false;
    FILE *stream = report->destination.stream;
    report->pen = (struct pen){stream, wants_colour(options->colour, stream), options->view};
    return true;
}

static bool wants_flame(const struct options *options)
{
    return options->format == FORMAT_FOLDED || options->format == FORMAT_SVG;
}

bool report_is_deferred(const struct report *report)
{
    return report->options->group || wants_flame(report->options);
}

/* Saved samples may have been counted in a view that shows more than this one. */
static void print_samples(const struct pen *pen, const struct snapshot *snapshot)
{
    struct profile *profile = profile_create(pen->view);
    const struct snapshot recounted = profile_recount(profile, snapshot);
    text_print_snapshot(pen, &recounted);
    profile_destroy(profile);
}

static void print_snapshot(struct report *report, const struct snapshot *snapshot)
{
    if (report->options->format == FORMAT_JSON) {
        json_print_snapshot(report->destination.stream, snapshot);
    } else {
        if (report->printed)
            pen_newline(&report->pen);
        (snapshot->sampling.samples ? print_samples : text_print_snapshot)(&report->pen, snapshot);
    }
    report->printed = true;
    destination_flush(&report->destination);
}

void report_snapshot(struct report *report, const char *subject, const struct snapshot *snapshot)
{
    const struct options *options = report->options;
    AUTO_ARENA struct arena arena = {0};
    const struct snapshot selected = select_by_name(&arena, snapshot, &options->thread_patterns);
    if (!selected.threads.count && options->thread_patterns.count) {
        report->any_without_match = true;
    } else {
        if (wants_flame(options))
            flame_add(&report->flame, &selected);
        else if (options->group || selected.was_grouped)
            groups_add(&report->groups, &selected);
        else
            print_snapshot(report, &selected);
        report->snapshots++;
    }
    ARRAY_EACH (warning, &selected.warnings)
        report_failure(report, subject, warning->message);
}

void report_failure(struct report *report, const char *subject, const char *message)
{
    complain(subject, message);
    report->incomplete = true;
}

bool report_is_writable(const struct report *report)
{
    return !report->destination.cause;
}

static void print_deferred(struct report *report)
{
    const enum output_format format = report->options->format;
    FILE *stream = report->destination.stream;
    if (wants_flame(report->options)) {
        const flame_path_array paths = flame_paths(&report->flame);
        (format == FORMAT_SVG ? svg_print_flame : flame_print_folded)(stream, &paths);
    } else if (report->groups.origins.count) {
        groups_finish(&report->groups);
        if (format == FORMAT_JSON) {
            json_print_groups(stream, &report->groups);
        } else {
            if (report->printed)
                pen_newline(&report->pen);
            text_print_groups(&report->pen, &report->groups);
        }
    }
}

enum exit_status report_close(struct report *report)
{
    if (report->snapshots)
        print_deferred(report);
    else if (report->any_without_match)
        complain(NULL, "no thread has a name that --thread matches; the pattern is a glob for the "
                       "whole name, such as 'worker*'");
    groups_free(&report->groups);
    stack_store_free(&report->flame.store);

    struct error error;
    if (!destination_close(&report->destination, report->snapshots > 0, &error)) {
        /* A reader that has seen enough, as head has, is no news. */
        if (report->destination.cause != EPIPE)
            complain(NULL, error.message);
        return EXIT_NOTHING;
    }
    if (!report->snapshots)
        return EXIT_NOTHING;
    return report->incomplete ? EXIT_INCOMPLETE : EXIT_COMPLETE;
}
