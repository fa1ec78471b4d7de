#!/usr/bin/env perl
# A Unit War bot that is not Python. It answers each line of JSON with one line of JSON.
use strict;
use warnings;
use JSON::PP;

$| = 1;    # send each line at once

while (my $line = <STDIN>) {
    my $view = decode_json($line)->{view};
    if (!$view) {    # the greeting
        print "{}\n";
        next;
    }
    my $action = !defined $view->{bet}                   ? "bet"
               : $view->{strength} > 0.5 + $view->{bet} / 4 ? "call"
               :                                              "fold";
    print encode_json({ action => $action }), "\n";
}
