<?php
// A job takes its lock file, and calls a library that takes it again through another descriptor.
// verdict: deadlock
// cause: cycle
// probable: no
// says: flock on .*job.lock
// quick: yes
function locked(callable $work)
{
    $file = fopen("job.lock", "c");
    flock($file, LOCK_EX); // <- here
    $work();
}

locked(function () {
    echo "{}\n";
    locked(fn() => null);
});
