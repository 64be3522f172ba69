# Reads nm's list of the engine's symbols, then perf's samples, each a stack with its innermost
# function first. Prints the share of each stage and of its busiest functions, and writes the folded
# stacks to the file `stacks`. A sample goes to its innermost function that is the engine's.

FNR == NR {
    if ($2 ~ /^[tT]$/ && match($1, /\/engine\/[^\/]+/)) stage_of[$3] = substr($1, RSTART + 8, RLENGTH - 8)
    next
}

/^\t/ {
    stack = $2 (stack == "" ? "" : ";" stack)
    if (owner == "" && $2 in stage_of) owner = $2
}

NF == 0 && stack != "" {
    folded[stack]++
    if (owner == "") {
        outside++
    } else {
        total++
        by_stage[stage_of[owner]]++
        by_function[owner]++
    }
    stack = owner = ""
}

END {
    for (stack in folded) print stack, folded[stack] > stacks
    printf "\n%d samples in the engine, and %d outside it (the scene, checks, idle threads)\n", total, outside
    sorted = "sort -k1,1nr -k2,2nr | cut -f 3-"
    for (stage in by_stage)
        printf "%d\t%d\t%5.1f%%  %s\n", by_stage[stage], total + 1, 100 * by_stage[stage] / total, stage | sorted
    for (name in by_function)
        if (100 * by_function[name] >= total)
            printf "%d\t%d\t        %5.1f%%  %s\n", by_stage[stage_of[name]], by_function[name],
                   100 * by_function[name] / total, name | sorted
    close(sorted)
}
