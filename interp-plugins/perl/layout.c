#include "perl/layout.h"

#include <stddef.h>

static const struct perl_layout layouts[] = {
#include "perl/layouts/all.inc"
};

const struct perl_layout *perl_layout_nearest(unsigned minor)
{
    const size_t last = sizeof layouts / sizeof *layouts - 1;
    if (minor < layouts[0].minor)
        return NULL;
    size_t i = 0;
    while (i < last && layouts[i].minor < minor)
        i++;
    return &layouts[i];
}
