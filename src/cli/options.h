#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "capture/request.h"
#include "snapshot/view.h"

enum action { ACTION_INSPECT, ACTION_HELP, ACTION_VERSION, ACTION_LIST_PLUGINS };
enum output_format { FORMAT_TEXT, FORMAT_JSON, FORMAT_FOLDED, FORMAT_SVG };
enum colour_choice { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

#define SAMPLES_WITHOUT_END SIZE_MAX

struct options {
    enum action action;
    struct capture_options capture;
    string_array plugin_directories;
    uint64_t max_unpacked;
    enum output_format format;
    enum frame_view view;
    string_array thread_patterns;
    bool tree;
    bool group;
    size_t samples; /* 0 for a plain snapshot */
    double rate;
    enum colour_choice colour;
    const char *output_path;
    string_array operands;
};

/* False for a usage error. */
bool options_parse(struct options *options, struct arena *arena, int argc, char **argv,
                   struct error *error);
void options_print_help(void);

#endif
