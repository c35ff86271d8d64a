#!/bin/sh
# A stand-in for llc, which reads and prints MIR with $RLLC. The pass P filters the MIR through the script P.sh, if
# there is one, and so does `read`. Instruction selection gives isel.mir, or else generic MIR.
# As in llc, `attached` is inserted after `host`, and the name
# `lazy` is not registered.
echo "$*" >> runs.log
passes="finalize-isel first copies host attached middle lazy greedy virtregrewriter copies,1 last"
for word; do
  case $word in
    -start-*) start=$word ;;
    -stop-*) stop=$word ;;
    -run-pass=*) named=$(echo "${word#*=}" | tr , ' ') ;;
    -debug-pass=*) lists=1 ;;
    -verify-machineinstrs) export VERIFIES=1 ;;
    -x=ir) is_ir=1 ;;
    *.mir|*.ll) file=$word ;;
  esac
  case $word in -*=lazy) echo 'LLVM ERROR: "lazy" pass is not registered.' >&2; exit 1 ;; esac
done
[ "$stop" = -stop-after=host ] && stop=-stop-after=attached
[ -z "$start" ] && on=1
for pass in $passes; do
  [ "$start" = "-start-before=$pass" ] && [ $pass != attached ] && on=1
  [ "$stop" = "-stop-before=$pass" ] && break
  [ "$on" ] && chosen="$chosen $pass"
  [ "$start" = "-start-after=$pass" ] && on=1
  [ "$stop" = "-stop-after=$pass" ] && break
done
if [ "$lists" ]; then
  for pass in $chosen; do list="$list -machinedomtree -${pass%,*}${VERIFIES:+ -machineverifier}"; done
  echo "Pass Arguments: $list -asm-printer" >&2
  exit
fi
[ "$stop$named" ] || chosen="$chosen emit"
first="-run-pass=none -x=mir"
case $file in *.ll) is_ir=1 ;; esac
if [ "$is_ir" ] && [ -f isel.mir ]; then file=isel.mir; elif [ "$is_ir" ]; then first=-run-pass=irtranslator; fi
text=$("$RLLC" $first "${file:--}" -o -) || exit
for pass in read ${named:-$chosen}; do
  if [ -f "$pass.sh" ]; then text=$(printf '%s\n' "$text" | sh "$pass.sh") || exit; fi
done
printf '%s\n' "$text"
