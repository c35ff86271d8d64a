//! AArch64's opcodes, a row for each kind of rule.

use crate::check_rows;

#[test]
fn integers() {
    check_rows("aarch64 +crc", "
        x1=ffffffff x0=-1 | $w0 = ADDWri $w1, 1, 12; $x0 = COPY $x0 | fff
        x1=7fffffff       | $w0 = ADDSWri $w1, 1, 0, implicit-def $nzcv | 80000000 90000000
        x1=5 x2=5         | $x0 = SUBSXrr $x1, $x2, implicit-def $nzcv | 0 60000000
        x1=0 x2=-256      | $x0 = ADDXrs $x1, $x2, 132 | fffffffffffffff0
        x1=10 x2=80       | $x0 = ADDXrx $x1, $w2, 33 | ffffffffffffff10
        x1=-1             | $x0 = ANDXri $x1, 60 | 5555555555555555
        x1=-1             | $w0 = ANDWri $w1, 1543 | ff00
        x1=1 x2=1 nzcv=0  | $x0 = SBCSXr $x1, $x2, implicit-def $nzcv, implicit $nzcv | ffffffffffffffff 80000000
        x1=3 nzcv=0       | CCMPXi $x1, 3, 9, 0, implicit-def $nzcv, implicit $nzcv | 90000000
        x1=3 nzcv=0       | CCMPXi $x1, 3, 9, 1, implicit-def $nzcv, implicit $nzcv | 60000000
        x1=3 x2=4 nzcv=80000000 | $w0 = CSNEGWr $w1, $w2, 10, implicit $nzcv | fffffffc
        x0=-1             | $x0 = MOVKXi $x0, 4660, 32 | ffff1234ffffffff
                          | $w0 = MOVNWi 1, 16 | fffeffff
        x1=1 x2=21        | $w0 = RORVWr $w1, $w2 | 80000000
        x1=8f0            | $x0 = SBFMXri $x1, 4, 11 | ffffffffffffff8f
        x1=ff             | $w0 = UBFMWri $w1, 28, 3 | f0
        x0=-1 x1=0        | $w0 = BFMWri $w0, $w1, 24, 3 | fffff0ff
        x1=1 x2=2         | $w0 = EXTRWrri $w1, $w2, 1 | 80000001
        x1=-2             | $x0 = CLSXr $x1 | 3e
        x1=11223344       | $w0 = REV16Wr $w1 | 22114433
        x1=-1 x2=2 x3=5   | $x0 = SMADDLrrr $w1, $w2, $x3 | 3
        x1=7 x2=0         | $w0 = SDIVWr $w1, $w2 | 0
        x1=80000000 x2=-1 | $w0 = SDIVWr $w1, $w2 | 80000000
        x1=0 x2=1         | $w0 = CRC32Brr $w1, $w2 | 77073096
    ");
}

#[test]
fn memory() {
    check_rows("aarch64 +lse", "
        x1=@0180ff          | $w0 = LDRSHWui $x1, 0 | ffff8001 @0180ff
        x1=@01020304 x2=-1  | $x1 = ADDXri $x1, 4, 0; $w0 = LDRHHroW $x1, $w2, 1, 1 | 403 @01020304
        x1=@0102            | $x1, $w0 = LDRBBpre $x1, 1; $w0 = LDURBBi $x1, -1 | 1 @0102
        x1=@0000 x2=7       | $x1 = STRBBpost $w2, $x1, 1; STRBBui $w2, $x1, 0 | @0707
        x1=@ffffffff02000000 | $x1, $x2 = LDPSWi $x1, 0 | ffffffffffffffff 2 @ffffffff02000000
        x1=@05 x2=3         | $w0 = LDCLRB $w2, $x1 | 5 @04
        x1=@05 x0=5 x2=9    | $w0 = CASB $w0, $w2, $x1 | 5 @09
        x1=@05 x0=4 x2=9    | $w0 = CASB $w0, $w2, $x1 | 5 @05
        x1=@000102030405060708090a0b0c0d0e0f | $d0_d1 = LD2Twov4h $x1; $d2 = COPY $d1 | f0e0b0a07060302 @000102030405060708090a0b0c0d0e0f
        x1=@0000 q0=1100 q1=2200 | ST2i8 $q0_q1, 1, $x1 | @1122
        x1=@0102            | $d0 = LD1Rv4h $x1 | 201020102010201 @0102
    ");
    check_rows(
        "aarch64_be",
        "
        x1=@0102                | $w0 = LDRHHui $x1, 0 | 102 @0102
        x1=@0000000100000002    | $w0, $w2 = LDPWi $x1, 0 | 1 2 @0000000100000002
        x1=@0000000100000002    | $d0 = LD1Onev2s $x1 | 200000001 @0000000100000002
    ",
    );
}

#[test]
fn floats() {
    check_rows(
        "aarch64 +fullfp16",
        "
                                | $d0 = FMOVDi 112 | 3ff0000000000000
                                | $s0 = FMOVSi 132 | c0200000
        s1=3f800000 s2=40000000 s3=40400000 | $s0 = FNMSUBSrrr $s1, $s2, $s3, implicit $fpcr | bf800000
        h1=3c00 h2=4200         | $h0 = FDIVHrr $h1, $h2, implicit $fpcr | 3555
        s1=7fc00001 s2=3f800000 | $s0 = FMAXNMSrr $s1, $s2, implicit $fpcr | 3f800000
        s1=7fc00001 s2=3f800000 | $s0 = FMAXSrr $s1, $s2, implicit $fpcr | 7fc00001
        s1=80000000 s2=0        | $s0 = FMINSrr $s2, $s1, implicit $fpcr | 80000000
        s1=7fc00000             | FCMPSri $s1, implicit-def $nzcv, implicit $fpcr | 30000000
        s1=c0200000             | $w0 = FCVTASUWSr $s1, implicit $fpcr | fffffffd
        s1=7f000000             | $w0 = FCVTZUUWSr $s1, implicit $fpcr | ffffffff
        x1=3                    | $s0 = SCVTFSWSri $w1, 1, implicit $fpcr | 3fc00000
        d1=400000003f800000     | $q0 = FCVTLv2i32 $d1, implicit $fpcr | 40000000000000003ff0000000000000
        d1=400000003f800000     | $s0 = FADDPv2i32p $d1, implicit $fpcr | 40400000
    ",
    );
}

#[test]
fn neon() {
    check_rows(
        "aarch64 +dotprod",
        "
                            | $d0 = MOVID 129 | ff000000000000ff
                            | $d0 = MVNIv2s_msl 1, 264 | fffffe00fffffe00
        q0=-1 d1=1          | $d0 = ADDv8i8 $d1, $d1; $q1 = COPY $q0 | 2
        q0=0 q1=aa00        | $q0 = INSvi8lane $q0, 15, $q1, 1 | aa000000000000000000000000000000
        d0=ff d1=1234 d2=f0f0 | $d0 = BITv8i8 $d0, $d1, $d2 | 103f
        d1=7f80 d2=01ff     | $d0 = SQADDv8i8 $d1, $d2 | 7f80
        d1=ff d2=2          | $d0 = URHADDv8i8 $d1, $d2 | 81
        d1=8001 d2=f807     | $d0 = SSHLv8i8 $d1, $d2 | ff80
        d1=0203             | $d0 = URSHRv8i8_shift $d1, 2 | 101
        d1=8000 d2=8000     | $d0 = SQDMULHv4i16 $d1, $d2 | 7fff
        q1=ff0000000000000000 q2=020000000000000000 | $q0 = SMULLv16i8_v8i16 $q1, $q2 | fffe
        q0=7 q1=ffff0100    | $q0 = SQXTUNv16i8 $q0, $q1 | ff0000000000000007
        d1=ffff             | $h0 = UADDLVv8i8v $d1 | 1fe
        d1=0201 d2=0403     | $d0 = ADDPv8i8 $d1, $d2 | 700000003
        d0=1 d1=ff02 d2=0303 | $d0 = SDOTv8i8 $d0, $d1, $d2 | 4
        d1=0201 d2=0403     | $d0 = ZIP1v8i8 $d1, $d2 | 4020301
        d1=0201 d2=0403     | $d0 = TRN2v8i8 $d1, $d2 | 402
        d1=0201 d2=03       | $d0 = EXTv8i8 $d1, $d2, 1 | 300000000000002
        q0=0a00 q1=0b d2=201001 | $d0 = TBLv8i8Two $q0_q1, $d2 | b0a
    ",
    );
}
