#include "config.h"
/* Headers from a system with an older glibc ask for this. */
#undef I_XLOCALE

#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"

#include "XSUB.h"

void install_callbacks(pTHX_ CV *cv);
