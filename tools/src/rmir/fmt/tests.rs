use rstest::rstest;

use super::*;

fn formatted(text: &str, style: Style) -> String {
    let once = format(&Source::new("a.mir", text), style).unwrap();
    assert_eq!(format(&Source::new("a.mir", &once), style).unwrap(), once, "a second run changes it");
    once
}

const UNTIDY: &str = "

# RUN: llc %s


---
name: f   \n\
future-key: {a: 1,b: [ ]}
stack:
- {id: 0,  name: 'a,  b', type: default,
 size: 4}   # why
    # next
-   id: 1
    offset: 0
frameInfo:
      hasCalls: false
body: |-  # here
      ; CHECK-LABEL: name:  f
      bb.4.x ( align 4,%ir-block.0 ) :
       successors:%bb.2( 1 ),%bb.4(1)
       liveins: $r0 : 0x1,$r1


       %7:c,dead  $f=nsw   FUTURE 14/* al */,&\"a  b\"::(load  (s8));  note
       BUNDLE { A %7 }
       ; about the next block
      bb.2:
       B
      bb.3:
# CHECK: B
...

";

const TIDY: &str = "# RUN: llc %s

---
name:            f
future-key:      { a: 1, b: [] }
stack:
  - { id: 0, name: 'a,  b', type: default,
      size: 4 } # why
  # next
  - id:              1
    offset:          0
frameInfo:
  hasCalls:        false
body:             | # here
  ; CHECK-LABEL: name:  f
  bb.4.x (align 4, %ir-block.0):
    successors: %bb.2(1), %bb.4(1)
    liveins: $r0:0x1, $r1

    %7:c, dead $f = nsw FUTURE 14 /* al */, &\"a  b\" :: (load (s8)) ;  note
    BUNDLE {
      A %7
    }

  ; about the next block
  bb.2:
    B

  bb.3:
# CHECK: B
...
";

#[rstest]
#[case(UNTIDY.to_owned())]
#[case(UNTIDY.replace('\n', "\r\n"))]
#[case(TIDY.trim_end().to_owned())]
fn lays_out_and_keeps_comments(#[case] text: String) {
    assert_eq!(formatted(&text, Style::default()), TIDY);
}

#[test]
fn renumbers() {
    let expected = TIDY.replace("bb.4", "bb.0").replace("bb.2", "bb.1").replace("bb.3", "bb.2");
    assert_eq!(formatted(TIDY, Style { renumber: true, simplify: false }), expected.replace("%7", "%0"));
}

#[rstest]
#[case(
    "legalized: false\nselected: true\nnew: false\nstack: []\n",
    "selected:        true\nnew:             false\n"
)]
#[case("legalized: false # kept\n", "legalized:       false # kept\n")]
#[case("isSSA: true\nnoPhis: false\n", "noPhis:          false\n")]
#[case("calleeSavedRegisters: []\n", "calleeSavedRegisters: []\n")]
#[case("frameInfo:\n# kept\n  hasCalls: false\n", "# kept\n")]
#[case("frameInfo: { hasCalls: false }\n", "")]
#[case("machineFunctionInfo:\n  mode:\n    ieee: true\n", "")]
#[case("stack:\n- { id: 0, name: '', type: default,\n    size: 0 }\n", "stack:\n  - { id: 0, size: 0 }\n")]
#[case("constants:\n- id: 0\n  isTargetSpecific: false\n", "constants:\n  - id:              0\n")]
#[case(
    "body: |\n bb.0:\n  successors: %bb.0(4), %bb.1(4)\n",
    "body:             |\n  bb.0:\n    successors: %bb.0, %bb.1\n"
)]
#[case(
    "body: |\n bb.0:\n  successors: %bb.0(4), %bb.1\n",
    "body:             |\n  bb.0:\n    successors: %bb.0(4), %bb.1\n"
)]
fn simplifies(#[case] text: &str, #[case] expected: &str) {
    let simple = formatted(&format!("name: f\n{text}"), Style { renumber: false, simplify: true });
    assert_eq!(simple, format!("name:            f\n{expected}"));
}

#[test]
fn a_function_whose_header_would_change_its_meaning_stays() {
    let text = "name: f\nnote: |\n  a:   b\n";
    assert_eq!(formatted(text, Style::default()), text);
}

#[test]
fn a_bad_line_is_an_error() {
    let failure = format(&Source::new("a.mir", "name: f\nbody: |\n  bb.0:\n    %0 A\n"), Style::default());
    assert!(failure.unwrap_err().render("rmir", false).starts_with("a.mir:4:8: error: expected `=`"));
}
