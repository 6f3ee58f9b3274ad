# Prints its own stack and blocks.
def own_stack
  caller_locations.map { |place| [place.base_label.sub(/^(?!<)/, "Object#"), place.lineno] }
end

def inner = $stdout.syswrite("#{own_stack.inspect}\n") && $stdin.sysread(1)
def outer = inner
outer
