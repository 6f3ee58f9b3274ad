#include "cli/report.h"

#include "format/json.h"
#include "format/text.h"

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
    *report = (struct report){.options = options};
    if (!destination_open(&report->destination, arena, options->output_path, error))
        return false;
    FILE *stream = report->destination.stream;
    report->pen = (struct pen){stream, wants_colour(options->colour, stream), options->view};
    return true;
}

void report_snapshot(struct report *report, const char *subject, const struct snapshot *snapshot)
{
    if (report->options->format == FORMAT_JSON) {
        json_print_snapshot(report->destination.stream, snapshot);
    } else {
        if (report->snapshots)
            pen_newline(&report->pen);
        text_print_snapshot(&report->pen, snapshot);
    }
    report->snapshots++;
    destination_flush(&report->destination);
    ARRAY_EACH (warning, &snapshot->warnings)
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

enum exit_status report_close(struct report *report)
{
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
