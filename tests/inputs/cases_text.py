"""Matrix Market, Harwell-Boeing and CSV files as people write them, good and bad."""

from probe import Case


def market(body, form="coordinate real general"):
    return f"%%MatrixMarket matrix {form}\n{body}"


PLAIN = market("2 2 3\n1 1 1.5\n2 1 -2\n1 2 1e3\n")
DENSE = [[1.5, 1000], [-2, 0]]
HALF = market("2 2 3\n1 1 2\n2 1 -1\n2 2 2\n")
SYMMETRIC = "coordinate real symmetric"

MATRIX_MARKET = {
    "lower-case banner": Case(PLAIN.lower(), DENSE),
    "one per cent sign": Case(PLAIN[1:], DENSE),
    "comments and blank lines": Case(
        market("%\n\n2 2 3\n1 1 1.5\n% note\n\n2 1 -2 % too\n%\n1 2 1e3"), DENSE),
    "CRLF and a byte-order mark": Case("\ufeff" + PLAIN.replace("\n", "\r\n"), DENSE),
    "CR": Case(PLAIN.replace("\n", "\r"), DENSE),
    "mixed line ends": Case(PLAIN.replace("5\n", "5\r").replace("3\n", "3\r\n"), DENSE),
    "UTF-16": Case(PLAIN.encode("utf-16"), DENSE),
    "Fortran numbers": Case(market("2 2 3\n1\t1\t+1.5\n 2.0 +1 -.2d1 \n1 2 1.0D+03\n"), DENSE),
    "tiny numbers": Case(market("3 1\n1e-999\n2.5-100\n5e-324\n", "array real general"),
                         [0, 2.5e-100, 5e-324]),
    "duplicates": Case(market("1 2 4\n1 1 1\n1 2 0\n1 1 2\n1 1 4\n"), [[7, 0]]),
    "no entries": Case(market("2 1 0\n"), [0, 0]),
    "upper triangle": Case(market("2 2 2\n1 2 3\n2 2 4\n", SYMMETRIC), [[0, 3], [3, 4]]),
    "skew": Case(market("2 2 1\n2 1 3\n", "coordinate integer skew-symmetric"), [[0, -3], [3, 0]]),
    "skew array": Case(market("3 3\n1\n2\n3\n", "array real skew-symmetric"),
                       [[0, -1, -2], [1, 0, -3], [2, 3, 0]]),
    "skew with a diagonal": Case(market("1 1 1\n1 1 3\n", "coordinate real skew-symmetric"), [3]),
    "pattern": Case(market("2 2 1\n2 1\n", "coordinate pattern symmetric"), [[0, 1], [1, 0]]),
    "one triangle": Case(HALF, ("lower triangle", "-symmetric false"), "undeclared"),
    "one triangle, mirrored": Case(HALF, [[2, -1], [-1, 2]], "symmetric"),
    "triangular": Case(HALF, [[2, 0], [-1, 2]]),
    "one triangle and stored zeros": Case(
        market("2 2\n1\n0\n3\n4\n", "array real general"), ("upper triangle",), "undeclared"),
    "diagonal": Case(market("2 2 2\n1 1 2\n2 1 0\n"), [[2, 0], [0, 0]], "undeclared"),
    "nothing to mirror": Case(PLAIN, DENSE, "symmetric"),
    "as vectors": Case(market("3 2 2\n3 1 5\n1 2 7\n"), [[0, 7], [0, 0], [5, 0]], "vectors", 3),
    "to given rows": Case(PLAIN, DENSE, length=2),
    "to other rows": Case(PLAIN, ("2 rows", "has 5"), length=5),
    "both triangles": Case(market("2 2 3\n1 1 1\n2 1 3\n1 2 3\n", SYMMETRIC),
                           ("line 5", "both triangles", "line 4")),
    "both triangles of an array": Case(market("2 2\n1\n2\n2\n1\n", "array real symmetric"),
                                       ("line 6", "both triangles")),
    "0-based": Case(market("2 2 2\n1 1 1\n0 0 1\n"), ("line 4", "0-based")),
    "out of range": Case(market("2 2 2\n1 1 1\n1 3 1\n"), ("line 4", "out of range")),
    "too few": Case(market("2 2 3\n1 1 1\n"), ("line 3", "1 of the 3", "truncated")),
    "too many": Case(market("2 2 1\n1 1 1\n2 2 1\n1 2 1\n"), ("line 4", "entry count")),
    "no value": Case(market("2 2 1\n1 1"), ("line 3", "missing")),
    "fused value": Case(market("2 2 1\n1 1.5\n"), ("line 3", "whole number")),
    "two values": Case(market("2 2 1\n1 1 1 2\n"), ("line 3", "complex")),
    "complex": Case(market("1 1 1\n1 1 1 2\n", "coordinate complex general"), ("complex",)),
    "NaN": Case(market("2 2 2\n1 1 1\n2 2 nan\n"), ("line 4", "NaN")),
    "overflow": Case(market("1 1 1\n1 1 1e999\n"), ("line 3", "infinite")),
    "overflowing sum": Case(market("1 1 2\n1 1 1e308\n1 1 1e308\n"), ("infinity",)),
    "decimal comma": Case(market("1 1 1\n1 1 1,5\n"), ("line 3", "'1,5'")),
    "misspelt banner": Case(market("1 1 0\n", "coordinate real symetric"), ("mean symmetric",)),
    "symmetric, not square": Case(market("2 3 0\n", SYMMETRIC), ("not square",)),
    "title above the banner": Case("My matrix\n" + PLAIN, ("line 1", "banner")),
    "no size": Case(market("% only this\n"), ("size line",)),
    "no rows": Case(market("0 0 0\n"), ("empty",)),
    "two billion rows": Case(market("2000000000 2000000000 1\n1 1 1\n"), ("limit",)),
    "two billion entries": Case(market("2000000000 2000000000 2000000000\n1 1 1\n"), ("1 of the",)),
    "past the index type": Case(market("3000000000 1 1\n1 1 1\n"), ("index type", "64-bit")),
    "long line": Case(market("1 1 1\n%\n1 1 " + "0" * 4_000_000), ("line 4", "limit")),
    "a name": Case(PLAIN, ("':A'",), name="A"),
    "empty file": Case("", ("empty",)),
    "unknown bytes": Case(b"\x7fELF\0\1\2\3", ("no format",)),
}


def boeing(body, kind="RUA", formats="(3I2) (3I2) (3E8.1)", vectors="", size="2 2 3"):
    counts = "5 1 1 1 2" if vectors else "3 1 1 1"
    return f"title\n{counts}\n{kind} {size} 0\n{formats}\n{vectors}{body}"


PATTERN = " 1 3 4\n 1 2 1\n"
VALUES = " 1.5E+00-2.0E+00 1.0D+03\n"
WITH_VECTORS = "(3I2) (3I2) (3E8.1) (2F4.1)"
SYSTEM = boeing(PATTERN + VALUES + " 7.0 8.0\n 1.0 2.0\n 0.0 0.0\n", "RUA", WITH_VECTORS, "FGX 1\n")

HARWELL_BOEING = {
    "fields that touch": Case(boeing(PATTERN + VALUES), DENSE),
    "indices that touch": Case(boeing("134\n121\n" + VALUES, formats="(3I1)(3I1)(3E8.1)"), DENSE),
    "scale factor": Case(
        boeing(PATTERN + "    15.0-2.0E 00 1.0D+03\n", formats="(3I2) (3I2) (1P,3E8.1)"), DENSE),
    "a repeated group": Case(
        boeing(PATTERN + VALUES, formats="(3(I2)) (3I2) (3(1PE8.1))"), DENSE),
    "a blank before each line": Case(
        boeing(" 134\n 121\n   1.5E+00 -2.0E+00  1.0D+03\n",
               formats="(1X,8I1)(1x, 3I1) (1X,3(1X,1P,E8.1))"), DENSE),
    "fields of several widths": Case(
        boeing("134\n 121\n1.5-2.\n9.5\n", formats="(3I1) (I2,2I1) (F3.1,F3.0)"),
        [[1.5, 9.5], [-2, 0]]),
    "CR": Case(boeing(PATTERN + VALUES).replace("\n", "\r"), DENSE),
    "bad format": Case(boeing(PATTERN + VALUES, formats="(3I2) (3I2) (3A8)"), ("line 4", "3A8")),
    "symmetric pattern": Case(boeing(" 1 3 3\n 1 2\n", "psa", "(3I2) (3I2)", size="2 2 2"),
                              [[1, 1], [1, 0]]),
    "right-hand side and guess": Case(SYSTEM, DENSE, b=[7, 8], x0=[1, 2]),
    "right-hand side alone": Case(SYSTEM, [7, 8], "vectors", 2),
    "sparse right-hand side": Case(
        boeing(PATTERN + VALUES + " 1 2\n 2\n 9.0\n", "RUA", WITH_VECTORS, "M   1 1\n"), DENSE,
        b=[0, 9]),
    "both triangles": Case(boeing(PATTERN + VALUES, "RSA"), ("both triangles",)),
    "0-based": Case(boeing(" 0 2 3\n 0 1 0\n" + VALUES), ("line 5", "0-based")),
    "wrong count": Case(boeing(" 1 2 3\n 1 2 1\n" + VALUES), ("line 5", "entry count")),
    "out of range": Case(boeing(" 1 3 4\n 1 3 1\n" + VALUES), ("line 6", "out of range")),
    "truncated": Case(boeing(PATTERN + VALUES[:16]), ("line 7", "truncated")),
    "implied decimals": Case(boeing(PATTERN + "15 2.0 3.0\n"), ("line 7", "two ways")),
    "complex": Case(boeing(PATTERN + VALUES, "CUA"), ("complex",)),
    "elemental": Case(boeing(PATTERN + VALUES, "RSE"), ("assembled",)),
    "two billion columns": Case(boeing(PATTERN + VALUES, size="2 2000000000 3"), ("limit",)),
}


def vector(text, expected=None, length=3, **more):
    return Case(text, [1.5, -2, 1000] if expected is None else expected, "vectors", length, **more)


NUMBERED = "1 1.5\n2 -2\n3 1000\n"
PAIRS = [[5, 1], [7, 20], [9, 3]]

TABLES = {
    "one a line": vector("1.5\n-2\n1000"),
    "C and Fortran": vector("+1.5\n-2.\n1.0D+03\n"),
    "Windows": vector("\ufeffb\r\n1.5\r\n-2\r\n1000\r\n\x1a"),
    "UTF-16": vector("Größe 𝑏\r\n1.5\r\n\u22122\r\n1000\r\n".encode("utf-16")),
    "UTF-16 without a mark": vector("1.5\n-2\n1000\n".encode("utf-16-be"), ("UTF-8",)),
    "Latin-1": vector("Größe\n1,5\n-2\n1\xa0000\n".encode("latin-1")),
    "title and header": vector("Load case 7, March\n\nforce,\n[kN],\n1.5,\n,\n-2,\n1000,\n,\n"),
    "comments": vector("# a\n% b\n1.5 # c\n\n// d\n-2\n1000\n! e\n"),
    "quotes": vector('"b"\n"1.5"\n"-2"\n"1,000"\n'),
    "quoted decimal commas": vector('"1,5"\n"-2,0"\n"1.000,0"\n'),
    "decimal commas": vector("1,5\n-2\n1000\n"),
    "decimal commas under a header": vector("b\n1,5\n-2,0\n1000,0\n"),
    "decimal commas before zeros": vector("1,5\n-2,00\n1000,0\n"),
    "row of commas": vector("1.5, -2,1000\n"),
    "row of spaces": vector("  1.5  -2\t1000 \n"),
    "row of semicolons": vector("sep=;\n1,5;-2;1 000,0\n"),
    "row of tabs and decimal commas": vector("1,5\t-2\t1000\n"),
    "row in brackets": vector("[1.5, -2, 1000]\n"),
    "row of whole numbers": vector("100,200,300\n", [100, 200, 300]),
    "empty first column": vector(";b\n;1,5\n;-2\n;1000\n"),
    "pandas": vector(",0\n0,1.5\n1,-2\n2,1000\n"),
    "pandas, some rows dropped": vector(",b\n0,1.5\n2,-2\n5,1000\n", (":numbered",)),
    "pandas, some rows dropped, settled": vector(",b\n0,1.5\n2,-2\n5,1000\n", name="numbered"),
    "pandas with the time as index": Case(",u,v\n0,1,2\n0.5,3,4\n", [[0, 1, 2], [0.5, 3, 4]],
                                          "table"),
    "tabs that align": vector("5\t\t1\n7\t20\n9 \t3\n", PAIRS),
    "spaces between columns": vector("5 1,0\n7 20,0\n9 3,0\n", PAIRS),
    "R": vector('"","x"\n"1",1.5\n"2",-2\n"3",1000\n'),
    "R's table": vector('"x"\n"1" 1.5\n"2" -2\n"3" 1000\n'),
    "numbered rows": vector(NUMBERED, ("counts up", ":numbered", ":dense")),
    "numbered rows, as NumPy writes them": vector("0.0e+00 5\n1.0e+00 7\n", ("counts up",), 2),
    "shuffled rows": vector("node,load\n3,5\n1,7\n2,9\n", ("out of order", "sort")),
    "shuffled rows, skipped": vector("3 5\n1 7\n2 9\n", ("out of order",), name="numbered"),
    "a first row that lacks a cell": vector("a,b\n,0\n2,7\n3,9\n", ("line 2", "part numbers")),
    "numbered rows, settled": vector(NUMBERED, name="numbered"),
    "numbered rows under a header": vector("node load\n" + NUMBERED),
    "row numbers at the right": vector("load,node\n1.5,1\n-2,2\n1000,3\n"),
    "row numbers alone": vector("node,load\n1,\n2,\n3,\n", ("empty",)),
    "values that count": vector(NUMBERED, [[1, 1.5], [2, -2], [3, 1000]], name="dense"),
    "values that count, in a result": vector("# x1,x2\n1,5\n2,7\n", [[1, 5], [2, 7]], 2),
    "numbered rows of an input matrix": Case(NUMBERED, ("counts up",), length=3),
    "an unknown ending": vector(NUMBERED, ("'b'", ":dense"), name="b"),
    "two named columns": vector("a,b\n5,1\n7,20\n9,3\n", PAIRS),
    "two named columns, padded": vector("a,b\n5,01\n7,20\n9,03\n", PAIRS),
    "two columns named in a comment": vector("# a,b\n5,1\n7,20\n9,3\n", PAIRS),
    "two rows": vector("5 7 9\n1 20 3\n", PAIRS),
    "three decimals": vector("1.125\n2.250\n3.375\n", [1.125, 2.25, 3.375]),
    "three decimals and semicolons": vector("1,125;2,250;3\n", ("two ways", ":comma")),
    "three decimals, settled": vector("1,125;2,250;3\n", [1.125, 2.25, 3], name="comma"),
    "points and semicolons": vector("1.125;2.250;3\n", ("two ways", ":point")),
    "title that starts with a number": vector("2024 loads\n1.5\n-2\n1000\n"),
    "whole numbers as a table": Case("5,1\n7,20\n9,3\n", PAIRS, "table"),
    "signal": Case("Test 4\nt;u\n0;0,5\n\n0,1;1\n", [[0, 0.5], [0.1, 1]], "table"),
    "a column of notes": Case("t,u,note\n0,1.5,checked twice\n1,2,\n", [[0, 1.5], [1, 2]], "table"),
    "a mistyped first row": Case("t,u\nzero,1.5\n1,2.5\n", ("line 2", "zero"), "table"),
    "a title with a number": Case("Run,7\nt,u\n1,2.5\n", [[1, 2.5]], "table"),
    "a word in a column of numbers": Case("t,u\n0,x\n1,2.5\n", ("line 2",), "table"),
    "matrix": Case("1.5,1000\n-2,0\n", DENSE),
    "columns or decimals": vector("5,1\n7,20\n9,3\n", ("line 1", "two ways", "'5,1'")),
    "columns, settled": vector("5,1\n7,20\n9,3\n", PAIRS, name="point"),
    "decimals, settled": vector("5,1\n7,20\n9,3\n", [5.1, 7.2, 9.3], name="comma"),
    "columns or thousands": vector("5,100.5\n7,200.5\n9,300.5\n", ("line 1", "two ways")),
    "decimals or thousands": vector('1\n"1,234"\n2\n', ("line 2", "two ways", "1,234")),
    "a point among commas": vector("1,5\n1.234\n2\n", ("line 2", "decimal mark")),
    "thousands among commas": vector("1,5;-2;1.000\n"),
    "both marks": vector("1.5\n2,5\n3\n", ("line 2", "'2,5'", "decimal mark")),
    "a word": vector("1\nx\n3\n", ("line 2", "'x'")),
    "a per cent": vector("1\n2 %\n3\n", ("line 2",)),
    "NaN first": vector("NaN\n1\n2\n3\n", ("line 1", "NaN")),
    "a spreadsheet's error": vector("1\n#DIV/0!\n2\n3\n", ("line 2", "#DIV/0!")),
    "complex": vector("(1+2j)\n(3+0j)\n(4+0j)\n", ("complex",)),
    "a hole": Case("1,2.5,3\n4,,6\n", ("line 2", "missing"), "table"),
    "holes between tabs": vector("a\tb\n1\t\n\t2\n3\t\n", ("line 3", "missing")),
    "spaces between thousands or columns": vector("5 234,5\n7 345,6\n9 456,7\n",
                                                  ("line 1", "two ways")),
    "the time last": Case("u,v,Time [s]\n5,6,0\n7,8,1\n", [[0, 5, 6], [1, 7, 8]], "table"),
    "the time last, with units": Case("u [V] t [s]\n5 0\n7 1\n", [[0, 5], [1, 7]], "table"),
    "the time last, above units": Case("u;time\nV;s\n5;0\n7;1\n", [[0, 5], [1, 7]], "table"),
    "the time last, by pandas": Case(",u,t\n3,5,0\n9,7,1\n", [[0, 5], [1, 7]], "table"),
    "a temperature last": Case("s,T\n0,0\n2,1\n", [[0, 0], [2, 1]], "table"),
    "a short row": Case("0,1\n1\n2,3\n", ("line 2",), "table"),
    "wrong length": vector("1\n2\n", ("2 numbers", "length 3")),
    "no numbers": vector("a\nb\n", ("no rows of numbers",)),
    "endless blank lines": vector("\n" * 1_000_001 + "1\n2\n3\n", ("limit",)),
    "too large a table": Case(market("10000 10000 0\n"), ("limit",), "table"),
    "a matrix for a vector": vector(market("20000 20000 0\n"), ("limit",), 20000),
}

ENTRIES = "1 1 1.5\n2 1 -2\n1 2 600\n1 2 400\n"
FROM_0 = "0,0,1.5\n1,0,-2\n0,1,1000\n"
EITHER = "2 1 1\n1 2 1\n1 1 2\n"

TRIPLETS = {
    "spconvert": Case(ENTRIES, DENSE),
    "MATLAB's -ascii": Case("".join(f"   {i:.7e}   {j:.7e}   {v:.7e}\n" for i, j, v in [
        (1, 1, 1.5), (2, 1, -2), (1, 2, 1000), (2, 3, 0)]), [[1.5, 1000, 0], [-2, 0, 0]]),
    "from 0": Case(FROM_0 + "1,1,0\n", DENSE),
    "pandas": Case("row,col,data\n" + FROM_0, DENSE),
    "pandas with its index": Case(",i,j,v\n0,0,0,1.5\n1,1,0,-2\n2,0,1,1000\n", DENSE),
    "in another order": Case("v,col,row\n1.5,0,0\n-2,0,1\n1000,1,0\n", DENSE),
    "pandas without names": Case("0,1,2\n" + FROM_0, ("header", ":triplets")),
    "semicolons": Case(ENTRIES.replace(" ", ";").replace(".", ","), DENSE),
    "a size first": Case("2 2 4\n" + ENTRIES, ("size", ":triplets")),
    "one triangle": Case("1 1 2\n2 1 -1\n2 2 1\n2 2 1\n", [[2, -1], [-1, 2]], "symmetric"),
    "three of them": Case(EITHER, (":triplets", ":dense")),
    "three, settled": Case(EITHER, [[2, 1], [1, 0]], name="triplets"),
    "dense, settled": Case(EITHER, [[2, 1, 1], [1, 2, 1], [1, 1, 2]], name="dense"),
    "dense, by its zeros": Case("2 1 0\n1 2 1\n0 1 2\n", [[2, 1, 0], [1, 2, 1], [0, 1, 2]]),
    "dense, by its size": Case("9 1 1\n1 9 1\n1 1 9\n", [[9, 1, 1], [1, 9, 1], [1, 1, 9]]),
    "as many as the system has rows": Case(ENTRIES, (":triplets", ":dense"), length=4),
    "a lumped mass": Case("1 1 5\n2 2 0\n", [[5, 0], [0, 0]], length=2),
    "three entries of B": Case("1 1 5\n2 1 6\n4 1 0\n", [5, 6, 0, 0], length=4),
    "a fraction for an index": Case("i,j,v\n1,1.5,2\n", ("whole numbers",)),
    "a mistyped first row": Case("l 1 5\n" + ENTRIES, ("line 1", "mend")),
    "two billion rows": Case(ENTRIES + "2000000000 1 1\n", ("limit",)),
}

HYPRE_PARTS = ["0 0 0 0\n0 0 1.50000000000000e+00\n0 1 1e3\n", "1 0 1 0\n", "1 1 1 1\n1 0 -2\n"]

HYPRE = {
    "matrix": Case("0 1 0 1\n" + FROM_0.replace(",", " "), DENSE),
    "from 1": Case("1 2 1 2\n" + ENTRIES, DENSE),
    "parts in one file": Case("".join(HYPRE_PARTS), DENSE),
    "the first part alone": Case(HYPRE_PARTS[0], ("line 3", "missing")),
    "a later part alone": Case("4 4 4 4\n4 4 1\n", ("hypre", "all ranks")),
    "a part left out": Case(HYPRE_PARTS[0] + "2 2 2 2\n2 2 1\n", ("line 4", "hypre")),
    "vector": vector("0 2\n0 1.5\n1 -2\n2 1000\n"),
    "vector in parts": vector("0 1\n0 1.5\n1 -2\n2 1\n2 2\n2 1000\n"),
}
