package Template;
use strict;
use warnings;

sub line_item {
    my ($item) = @_;
    return sprintf "%-10s %8.2f\n", $item, Billing::price_of($item);
}

sub render {
    my ($customer) = @_;
    print "Invoice for $customer\n", map { line_item($_) } qw(widget gadget);
}
