#include "format/json_groups.h"

#include "format/json_parts.h"

static void write_member(struct json_writer *json, const struct member *member, bool is_task)
{
    json_open(json, NULL, '{');
    json_number(json, "process", (int64_t)member->origin->index);
    json_text(json, "host", member->origin->host);
    json_number(json, "pid", member->origin->pid);
    if (!is_task)
        json_number(json, "tid", (int64_t)member->id);
    else if (member->id)
        json_address(json, "id", member->id);
    json_text(json, "name", member->name);
    json_text(json, "state", member->state);
    json_number(json, "count", (int64_t)member->count);
    json_number(json, "on_cpu", (int64_t)member->on_cpu);
    json_close(json, '}');
}

static void write_group(struct json_writer *json, const struct group *group)
{
    json_open(json, NULL, '{');
    json_write_counted_stack(json, &group->seen);
    json_flag(json, "rare", group->is_rare);
    if (group->flags.count)
        json_write_texts(json, "flags", &group->flags);
    if (group->wait)
        json_write_wait(json, group->wait);
    json_open(json, group->is_of_tasks ? "tasks" : "threads", '[');
    for (size_t i = 0; i < group->member_count; i++)
        write_member(json, &group->members[i], group->is_of_tasks);
    json_close(json, ']');
    json_close(json, '}');
}

void json_print_groups(FILE *stream, const struct groups *groups)
{
    struct json_writer *json = &(struct json_writer){.stream = stream};
    json_open(json, NULL, '{');
    json_number(json, "schema", SNAPSHOT_SCHEMA);
    json_open(json, "processes", '[');
    ARRAY_EACH (origin, &groups->origins) {
        const struct snapshot outline = origin_outline(*origin);
        json_open(json, NULL, '{');
        json_write_outline(json, &outline);
        json_text(json, "label", (*origin)->label);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "groups", '[');
    ARRAY_EACH (group, &groups->list)
        write_group(json, *group);
    json_close(json, ']');
    json_close(json, '}');
    putc_unlocked('\n', stream);
}
