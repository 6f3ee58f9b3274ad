/* Built once for each -DINNER=name, so that two libraries differ only in what they call their code.
 */
static void INNER(void (*callback)(void))
{
    callback();
}

void visit(void (*callback)(void))
{
    INNER(callback);
}
