#ifndef CAPTURE_KERNEL_FRAMES_H
#define CAPTURE_KERNEL_FRAMES_H

#include "capture/assembly.h"

void kernel_frames_append(struct assembly *assembly, const struct target_thread *thread,
                          frame_array *frames);

#endif
