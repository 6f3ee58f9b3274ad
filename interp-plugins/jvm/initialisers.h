/* Waits for a class whose static initialiser another thread runs. */
#ifndef JVM_INITIALISERS_H
#define JVM_INITIALISERS_H

#include "jvm/actors.h"

/* False if the platform thread is in no such wait. */
bool jvm_report_initialiser_wait(struct jvm_scene *scene, struct jvm_actor *actor);

#endif
