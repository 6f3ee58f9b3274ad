<?php
// Prints its own stack and blocks.
function own_stack()
{
    $calls = debug_backtrace();
    $callers = [...array_column(array_slice($calls, 1), "function"), "{main}"];
    return json_encode(array_map(null, $callers, array_column($calls, "line")));
}

function inner() { echo own_stack(), "\n"; fgets(STDIN); }
function outer() { inner(); }
outer();
