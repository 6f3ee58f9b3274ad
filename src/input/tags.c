#include "input/tags.h"

#include <ctype.h>

enum { LONGEST_NAME = 512 };

#define OPEN_MPI_START "]<std"

static size_t name_length(const char *text, const char *punctuation)
{
    size_t length = 0;
    while (length < LONGEST_NAME && text[length] &&
           (isalnum((unsigned char)text[length]) || strchr(punctuation, text[length])))
        length++;
    return length;
}

/* "[1,3]<stdout>:" from Open MPI, "[3] " from MPICH, "[pod/web-1/app] " from kubectl. */
static struct tag bracketed_tag(const char *line)
{
    const size_t length = name_length(line + 1, "-_.,:@/");
    const char *rest = line + 1 + length;
    struct tag tag = {.name = line + 1, .name_size = length};
    tag.is_open_mpi = starts_with(rest, "]<stdout>:") || starts_with(rest, "]<stderr>:");
    if (length && tag.is_open_mpi)
        tag.size = (size_t)(rest - line) + strlen("]<stdout>:");
    else if (length && starts_with(rest, "] "))
        tag.size = (size_t)(rest - line) + strlen("] ");
    return tag.size ? tag : (struct tag){0};
}

/* "web-1: " from pdsh and clush, " 3: " from srun, "web-1  | " from docker compose, and "web-1" and
 * a tab from GNU parallel. */
static struct tag plain_tag(const char *line)
{
    const char *name = line + strspn(line, " ");
    size_t length = name_length(name, "-_.:@/%+");
    const char *rest = name + length;
    const char *bar = rest + strspn(rest, " ");
    if (length > 1 && rest[-1] == ':' && (*rest == ' ' || !*rest)) {
        length--;
        rest += *rest == ' ';
    } else if (length && *rest == '\t') {
        rest++;
    } else if (length && bar > rest && starts_with(bar, "| ")) {
        rest = bar + strlen("| ");
    } else {
        return (struct tag){0};
    }
    return (struct tag){.size = (size_t)(rest - line), .name = name, .name_size = length};
}

struct tag tag_at(const char *line)
{
    return *line == '[' ? bracketed_tag(line) : plain_tag(line);
}

const char *tag_find_open_mpi(const char *text, size_t size)
{
    const char *end = text + size;
    for (const char *from = text, *close;
         (close = memmem(from, (size_t)(end - from), OPEN_MPI_START, strlen(OPEN_MPI_START)));
         from = close + 1) {
        const char *open = memrchr(from, '[', (size_t)(close - from));
        if (open && bracketed_tag(open).is_open_mpi)
            return open;
    }
    return NULL;
}
