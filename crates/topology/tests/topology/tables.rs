//! Edge lists and CSV files as people and programs save them.

use hustings_topology::{TableOptions, Topology};

use crate::{assert_refused, micros, read, spelt};

fn with(text: &str, header: Option<bool>, columns: Option<[&str; 2]>) -> String {
    let options = TableOptions { header, columns: columns.map(|names| names.map(String::from)) };
    Topology::from_bytes("f.csv", text.as_bytes(), &options)
        .map_or_else(|error| error.to_string(), |graph| spelt(&graph))
}

#[test]
fn one_triangle_saved_many_ways() {
    for text in [
        "a,b\nb,c\nc,a",
        "a,b\rb,c\rc,a\r",
        "\u{feff}Source;Target;Weight\r\na;b;1,5\r\nb;c;2\r\n\r\nc;a;3\r\n;;\r\n",
        "a;b;1,5\nb;c;2,5\nc;a;3,5\n",
        "a b 1,5\nb c 2,5\nc a 3,5\n",
        "sep=;\nfrom;to\na;b\nb;c\nc;a\n",
        "Office network\n\nfrom,to\na, b\nb ,c\nc, \"a\"\n",
        "Office network,,\nSaved,2024-05-01,\n,,\nfrom,to,km\na,b,1\nb,c,2\nc,a,3\n",
        "Office network\n\na,b\nb,c\nc,a\n",
        "Office network\nfrom to\na b\nb c\nc a\n",
        "Links from the lab to town\nfrom to\na b\nb c\nc a\n",
        "weight,SOURCE,TARGET\n1,a,b\n1,b,c\n2,c,a\n",
        ",source,target\n0,a,b\n1,b,c\n2,c,a\n",
        "#,source,target\n1,a,b\n2,b,c\n3,c,a\n",
        "# weight src dst\n1 a b\n2 b c\n3 c a\n",
        ",a,b\n,b,c\n,c,a\n",
        "Source Port,Source Device,Target Port,Target Device\n1,a,1,b\n2,b,1,c\n2,c,2,a\n",
        "id,Node A,Node B\n1,a,b\n2,b,c\n3,c,a\n",
        "node1,ip1,node2,ip2\na,p,b,q\nb,r,c,s\nc,t,a,u\n",
        "Link,Start node,End node\n1,a,b\n2,b,c\n3,c,a\n",
        "node1,node2\na,b\nb,c\nc,a\n",
        "von,nach,km\na,b,1\nb,c,2\nc,a,3\n",
        "source,target\na,b\nsource,target\nb,c\nc,a\n",
        "% sym\na\tb\nb c # the lab, upstairs\n\n// old\nc   a\n",
        "a b {}\nb c {'weight': 3, 'color': 'red'}\nc a {'weight': 1, 'color': 'blue'}\n",
        "a,b,{}\nb,c,{'weight': 3, 'color': 'red'}\nc,a,{'x': (1, 2)}\n",
        "| from | to |\n|:--|--:|\n| a | b |\n| b | c |\n| c | a |\n",
        "a --- b\nb --- c\nc --- a\n",
        "a b 1 2 3\nb c 2 3 4\nc a 3 4 5\n",
        "a - b\nb - c\nc - a\n",
        "a -> b;\nb -> c;\nc -> a;\n",
        "a,,b\nb,,c\nc,,a\n",
        "```\nsrc  dst\n---  ---\na    b\nb    c\nc    a\n```\n",
        "# Format: source target\na b 1\nb c 1\nc a 1\n",
        "a|b\nb|c\nc|a\n",
        "from,to,note\na,b,\"two\nlines\"\nb,c,\nc,a,\"x, y\"\n",
    ] {
        assert_eq!(spelt(&read("f.txt", text)), "a-b,b-c,c-a", "{text:?}");
    }
}

#[test]
fn a_first_row_is_kept_or_dropped_on_evidence() {
    for (text, expected) in [
        ("Oslo,Bergen\n", "Oslo-Bergen"),
        ("Oslo,Bergen\nBergen,Bodø\n", "Oslo-Bergen,Bergen-Bodø"),
        ("Oslo,Bergen,4\nRome,Milan,5\n", "Oslo-Bergen,Rome-Milan"),
        ("source,sink\nsource,a\na,sink\n", "source-sink,source-a,a-sink"),
        ("source,target\nsource,a\n", "source-a"),
        ("node1,node2\nnode2,node3\n", "node1-node2,node2-node3"),
        ("r1 r2\nr3 r4\n", "r1-r2,r3-r4"),
        ("(0, 0) (0, 1) {}\n", r#""(0, 0)"-"(0, 1)""#),
        ("From Node To Node\n1 2\n2 3\n", "1-2,2-3"),
        ("boot,start\nstart,end\n", "boot-start,start-end"),
        ("boot,start\nstart,end\nend,halt\n", "boot-start,start-end,end-halt"),
        ("Reno,+NV1 Reno,+NV2 5\n", r#""Reno,+NV1"-"Reno,+NV2""#),
        ("1 2\n3 4\n", "1-2,3-4"),
        ("0 1\n0 2\n1 2\n", "0-1,0-2,1-2"),
        ("1 2 3\n2 3 4\n3 4 5\n", "1-2,2-3,3-4"),
        ("0 1 0.5\n1 0 0.5\n1 2 0.7\n", "0-1,1-2"),
        ("Oslo\nRome\nBern\nRome Bern\n", "Oslo,Rome-Bern"),
        ("Links of our lab\nstart end\nOslo Rome\nRome Bern\n", "Oslo-Rome,Rome-Bern"),
        ("Office network\n1 0 2.5\n2 1 2.5\n3 1 4\n", "1-0,2-1,3-1"),
        ("7 hub\n8 hub\n7 8\n", "7-hub,8-hub,7-8"),
        ("7 hub 5\n8 hub 6\n7 8 1\n", "7-hub,8-hub,7-8"),
        ("s 7 9\n7 t 1\n9 s 4\n8 t 2\nt 9 3\n", "s-7,7-t,9-s,8-t,t-9"),
        ("left right\n1 2\n2 3\n", "1-2,2-3"),
        ("The office network\nleft right\n1 2\n2 3\n", "1-2,2-3"),
        ("1,2.0\n2,3.0\n4,\n", "1-2,2-3,4"),
        ("New York\tBoston\nBoston\tSan Jose\n", r#""New York"-Boston,Boston-"San Jose""#),
        ("Paris, FR;Rome, IT\nRome, IT;Bonn\n", r#""Paris, FR"-"Rome, IT","Rome, IT"-Bonn"#),
    ] {
        assert_eq!(spelt(&read("f.csv", text)), expected, "{text:?}");
    }
}

#[test]
fn what_cannot_be_told_is_asked() {
    for (text, naming) in [
        (
            "Oslo,Bergen\nRome,Milan\n",
            "line 1: cannot tell whether `Oslo Bergen` is a header; say --header",
        ),
        ("u,v\na,b\nb,c\n", "--header"),
        ("0,1\nOslo,Rome\nRome,Bonn\n", "--header"),
        ("Office network\n\na b\nb c\n", "--header"),
        ("Figure 1\n1 2\n2 3\n", "--header"),
        ("4 3\n0 1\n1 2\n2 3\n", "--header"),
        ("id,left,right\n1,a,b\n2,b,c\n", "--columns"),
        ("from,from,to\na,b,c\n", "--columns"),
        ("Boston Denver\nNew York Boston\nBoston Denver\nDenver Boston\nDenver Reno\n", "line 2"),
        ("from to km\n1 a b 3\n2 b c 4\n", "line 2: `1 a b 3` does not have the shape"),
        ("a b c\nb c\nc\n", "line 2"),
        ("(0, 0),(0, 1)\n(0, 1),(1, 1)\n(0, 1),(0, 0)\n", "double quotes"),
        (",0,1\n0,a,b\n1,b,c\n2,c,a\n", "line 1"),
        ("1,2\n2,1\n2,NaN\n", "line 3: `2 NaN` lacks one end"),
        ("target,latency\na,1\nb,2\n", "which columns"),
        ("Id,Label\n1,Oslo\n2,Rome\n", "which columns"),
        ("From Node To Node Weight\n1 2 5\n2 3 5\n", "shape"),
        ("c roads\np sp 2 1\na 1 2 5\n", "DIMACS"),
        ("1 2 3 4\n2 3\n3 4\n", "line 2"),
        ("a\tpp\tb\nb\tpp\tc\n", "--columns"),
        ("gene,kind,partner,p\na,pp,b,1\nb,pp,c,2\n", "--columns"),
        ("4 3\n1 2\n2 3\n3 4\n", "--header"),
        ("4\n0 1\n1 2\n2 3\n", "--header"),
        ("from,to,km\na,b,1\nTotal,,1\n", "line 3: `Total 1` lacks one end"),
        ("from,to,note\na,b,\"oops\nb,c,x\n", "line 2: a quoted cell never ends"),
        ("from,to\n#a,#b\nc,#a\n", "comments"),
        ("D 1 2 0\nD 2 3 0\nI 3 4 1\n", "--columns"),
        ("2020-01-01,1,2\n2020-01-02,2,3\n2020-01-02,3,1\n", "--columns"),
        ("  left right\n0 5 6\n1 6 7\n2 7 5\n", "--columns"),
        ("source,target\n", "no nodes"),
        ("*Vertices 2\n1 a\n2 b\n*Edges\n1 2\n", "Pajek"),
    ] {
        assert_refused("f.csv", text, naming);
    }
}

#[test]
fn what_is_no_edge_list_is_refused_and_no_flag_is_offered() {
    for (text, naming) in [
        ("New York Boston {}\nBoston Reno {}\n", "line 1: `New York Boston {}` does not have"),
        ("New York Boston {'a': 1, 'b': 2}\n", "double quotes"),
        ("a b c\nb a c\nc a b\n", "adjacency list"),
        ("0 1 2\n1 0 2\n2 0 1\n3 4 5\n4 3 5\n5 3 4\n", "adjacency list"),
        ("0 1 2\n1\n2\n", "line 2"),
        ("0 2\n1 {}\n2 {}\n1 1\n2 {}\n2 0\n", "line 2"),
        ("3 2\n0 500 700\n1 600 800\n2 900 100\n0 1 11\n1 2 12\n", "line 2"),
        ("4 4\n2 3\n1 3 4\n1 2\n2\n", "line 3"),
        ("[nodes]\na: _\nb: _\n[links]\na:b delay=10ms\n", "is a key and its values"),
        ("a b\nb c\n[links]\n", "line 3: `[links]` is no link"),
        ("1 Oslo\n2 Rome\n#\n1 2\n", "remove any list of nodes"),
        ("1 1 0\n1 1 1\n0 1 1\n", "give a matrix labels"),
        ("a-b\nb-c\n", "has no two names"),
        ("a b\nb c\nEND\n", "line 3"),
        (
            "1 @Reno,+NV (2) -> <2> <3> =r1 r0\n2 @Elko,+NV bb (1) -> <1> =r2 r0\n3 @X (1)\n",
            "shape",
        ),
        ("id,name\n1,Oslo\n2,Rome\nsource,target\n1,2\n", "line 2: `1 Oslo` names a node"),
        ("source,target\n1,2\n\nid,label\n1,Oslo\n", "line 4: `id label` begins a second table"),
        ("Oslo 59.9 10.7\nRome 41.9 12.5\n", "which columns"),
        ("0.4 12.5 80.1\n12.7 0.3 70.6\n", "which columns"),
        (&"7 31 5 12 90 44\n8 2 61 17 9 30\n".repeat(150), "which columns"),
        ("% bip unweighted\n1 1\n1 2\n", "bipartite"),
        ("%MatrixMarket matrix coordinate real\n3 3 1\n2 1 5\n", "Matrix Market"),
        ("LEDA.GRAPH\nstring\nint\n", "LEDA"),
        ("[1, 2],\n[2, 3],\n[3, 1]\n", "has an open bracket"),
        ("a b {'latency': 5\n", "one whole {...}"),
    ] {
        assert_refused("f.txt", text, naming);
        assert!(!with(text, None, None).contains(" --"), "{text:?}");
    }
}

#[test]
fn a_comment_may_be_the_header() {
    for top in ["# u v latency", "# node1 node2 delay", "% from to latency"] {
        let graph = read("f.txt", format!("{top}\na b 5\nb c 1second\n"));
        assert_eq!(micros(&graph), [Some(5000), Some(1_000_000)], "{top}");
    }
}

#[test]
fn a_rocketfuel_map_is_known_by_its_name() {
    assert_refused("f.cch", "1 @Reno (1) -> <2> =r1\n2 @Elko (1) -> <1> =r2\n", "Rocketfuel");
}

#[test]
fn rows_in_json_are_links_or_are_refused() {
    assert_eq!(spelt(&read("f.json", r#"[[1, 2, 0.5], [2, 3, 0, {"a": 1}]]"#)), "1-2,2-3");
    for (text, naming) in [
        ("[[0,5,6,7],[5,0,8,9],[6,8,0,4],[7,9,4,0]]", "`[0,5,6,7]` is more than two ends"),
        ("[[0,1,1],[1,0,1],[1,1,0]]", "this is a matrix"),
        (r#"{"edges": [["a", "b", "c"]]}"#, "more than two ends"),
        (r#"{"edges": {"a": ["b", "c"], "b": ["c", "d"]}}"#, "adjacency list"),
    ] {
        assert_refused("f.json", text, naming);
    }
}

#[test]
fn the_options_settle_it() {
    assert_eq!(with("Oslo,Bergen\nRome,Milan\n", Some(true), None), "Rome-Milan");
    assert_eq!(with("Oslo,Bergen\nRome,Milan\n", Some(false), None), "Oslo-Bergen,Rome-Milan");
    assert_eq!(with(",5,6\n5,,7\n6,7,\n", Some(true), None), "5-6");
    assert_eq!(with(",5,6\n5,,7\n6,7,\n", Some(false), None), "0-1,0-2,1-2");
    assert_eq!(with("a pp b\nb pp c\n", None, Some(["1", "3"])), "a-b,b-c");
    assert_eq!(with("1|2|0|bgp\n2|3|-1|mlp\n", None, Some(["1", "2"])), "1-2,2-3");
    assert_eq!(with("Our lab\nnode1 node2\nOslo Rome\n", Some(true), None), "Oslo-Rome");
    assert_eq!(with("from,to\na,b\n", Some(false), None), "from-to,a-b");
    assert_eq!(with("4\n0 1\n1 2\n", Some(true), None), "0-1,1-2");
    assert_eq!(with("id,left,right\n1,a,b\n", None, Some(["Right", "left"])), "b-a");
    assert_eq!(with("id,left,right\n1,a,b\n", None, Some(["2", "3"])), "a-b");
    assert_eq!(with("1,a,b\n2,b,c\n", None, Some(["2", "3"])), "a-b,b-c");
    for columns in [["left", "middle"], ["2", "2"], ["0", "1"], ["1", "9"]] {
        assert!(
            with("id,left,right\n1,a,b\n", None, Some(columns)).contains("--columns"),
            "{columns:?}"
        );
    }
}
