/*
 * An invoice run that hangs: C calls Python, which calls a Perl template, which calls Python.
 *
 *     cc examples/mixed/invoices.c -o invoices $(pkg-config --cflags --libs python3-embed) \
 *         $(perl -MExtUtils::Embed -e ccopts -e ldopts)
 *     ./invoices examples/mixed
 */
#include <Python.h>

#include <EXTERN.h>
#include <perl.h>

#include <XSUB.h>

static PerlInterpreter *my_perl;
static PyObject *billing;

/* Perl's Billing::price_of(ITEM) is Python's billing.price_of(item). */
static XSPROTO(call_python)
{
    dXSARGS;
    if (items != 1)
        croak_xs_usage(cv, "item");
    PyObject *result = PyObject_CallMethod(billing, "price_of", "s", SvPV_nolen(ST(0)));
    if (!result) {
        PyErr_Print();
        croak("price_of failed");
    }
    const double price = PyFloat_AsDouble(result);
    Py_DECREF(result);
    XSRETURN_NV(price);
}

/* Python's render(customer) is Perl's Template::render(CUSTOMER). */
static PyObject *call_perl(PyObject *self, PyObject *customer)
{
    (void)self;
    char *arguments[] = {(char *)PyUnicode_AsUTF8(customer), NULL};
    if (!arguments[0])
        return NULL;
    call_argv("Template::render", G_VOID | G_DISCARD, arguments);
    Py_RETURN_NONE;
}

static bool start_perl(void)
{
    static char *arguments[] = {"perl", "template.pl", NULL};
    my_perl = perl_alloc();
    perl_construct(my_perl);
    if (perl_parse(my_perl, NULL, 2, arguments, NULL) != 0)
        return false;
    newXS("Billing::price_of", call_python, __FILE__);
    return perl_run(my_perl) == 0;
}

static bool run_invoices(void)
{
    static PyMethodDef render = {"render", call_perl, METH_O, NULL};
    Py_Initialize();
    PyRun_SimpleString("import sys; sys.path.insert(0, ''); sys.dont_write_bytecode = True");
    billing = PyImport_ImportModule("billing");
    if (billing && PyObject_CallMethod(billing, "run", "N", PyCFunction_New(&render, NULL)))
        return true;
    PyErr_Print();
    return false;
}

int main(int argc, char **argv, char **environment)
{
    if (argc != 2 || chdir(argv[1]) != 0) {
        fprintf(stderr, "usage: %s DIRECTORY, the one with billing.py and template.pl\n", argv[0]);
        return EXIT_FAILURE;
    }
    PERL_SYS_INIT3(&argc, &argv, &environment);
    return start_perl() && run_invoices() ? EXIT_SUCCESS : EXIT_FAILURE;
}
