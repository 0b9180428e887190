ballast_add_test(io text.cpp read_graph.cpp matrix.cpp read_weights.cpp read_trees.cpp output_file.cpp)
